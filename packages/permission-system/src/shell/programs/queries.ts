const TOOLS = [
  "node|npm|npx|pnpm|yarn|bun|deno|tsc|python[\\d.]*|pip3?|uv|poetry|ruff|ruby|gem|perl|php|dotnet",
  "cargo|rustc|rustup|go|javac?|gcc|g\\+\\+|cc|clang|make|cmake|docker|gh|psql|sqlite3|bash|zsh|curl|wget|tar",
].join("|");

/** Package names, and flags that only shape a listing. */
const NAMES = String.raw`( (--depth[= ]\d+|--json|--all|--format=\w+|-r|[@\w][\w./-]*))*`;

const QUERY = new RegExp(
  `^(${[
    `(${TOOLS}) (--version|-V|--help)`,
    "(node|npm|pnpm|yarn|bun|tsc|ruby|perl|php|gcc) -v|javac? -version|(go|docker compose) version",
    `((npm|pnpm) (ls|list|why|explain)|bun pm ls|(uv )?pip3? (list|show|freeze)|npm pkg get)${NAMES}`,
    "npm (run|root|prefix|config get registry)|go env( GO(PATH|ROOT|OS|ARCH|VERSION|MOD|BIN))+",
  ].join("|")})$`,
);

/** Whether a command only asks a development tool about itself or what is installed, with no server involved. */
export const isQuery = (command: string): boolean => command.length < 1000 && QUERY.test(command);
