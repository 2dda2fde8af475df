// Commands that only ask a development tool about itself, or about what is installed. No server is involved.

/**
 * Programs that answer `--help` and `--version` before they do anything else. A home-made script may not, and pytest,
 * Gradle and Rake load the project's code first.
 */
const TOOLS = [
  "node npm npx pnpm yarn bun deno corepack tsc tsx tsgo esbuild vite vitest jest eslint prettier biome turbo playwright",
  "python pip pipx uv uvx poetry pdm pipenv conda mamba micromamba ruff black isort mypy pyright flake8 ty",
  "ruby gem bundle perl php composer lua java javac kotlinc scala dotnet swift dart zig ghc stack cabal elixir julia R",
  "cargo rustc rustup rustfmt go gofmt golangci-lint gopls goreleaser gcc g\\+\\+ cc clang clang\\+\\+ clang-format ld gdb lldb",
  "make cmake ninja meson just task mise asdf pyenv rbenv fnm volta direnv nix brew apt apt-get dpkg dnf rpm pacman",
  "docker docker-compose podman kubectl helm kustomize kind minikube terraform tofu pulumi ansible aws gcloud az",
  "gh glab git-lfs jj hg svn act pre-commit vercel wrangler flyctl heroku firebase supabase stripe",
  "psql pg_dump mysql sqlite3 duckdb redis-cli redis-server mongosh protoc buf shellcheck shfmt hadolint hugo pandoc",
  "bash zsh fish tmux screen vim nvim emacs code curl wget rsync openssl gpg tar zip unzip gzip xz zstd fzf ffmpeg magick",
  "mvn flutter nvcc ldd hatch pixi rye tesseract jupyter nginx",
  "systemctl journalctl ollama llama-server claude codex gemini opencode aider",
]
  .join(" ")
  .replaceAll(" ", "|");

/** Package names, and flags that only shape a listing. */
const NAMES = String.raw`( (--depth[= ]-?\d+|--(json|all|global|installed|versions|short|files|verbose|prod|dev|long|tree)|--format[= ]\w+|-[argv]|[@\w][\w./@-]*))*`;
const WORD = "[a-z][a-z-]*";

const QUERIES = [
  String.raw`(${TOOLS})(-?[\d.]+)? (--version|--help)`,
  String.raw`(node|npm|npx|pnpm|bun|deno|tsc|python[\d.]*|pip3?|uv|poetry|ruff|cargo|rustc|rustup|gcc|clang|cc|make|cmake|docker|gh|psql|curl|wget|tmux|ssh|mysql|mise|just|composer) (-V|-h)`,
  "(node|npm|npx|pnpm|yarn|bun|deno|tsc|ruby|gem|perl|php|lua|gcc|g\\+\\+|clang|make|mvn|docker|podman|mise|terraform|eslint|vite) -v",
  "cargo (clippy|fmt) --version|(gcc|g\\+\\+|clang) -dump(version|machine)|curl --help (all|http)",
  "(javac?|ffmpeg|ffprobe|kotlinc|xcodebuild) -(version|help)",
  "(go|docker compose|gh|glab|helm|terraform|tofu|uv|ruff|cargo|zig|openssl|mise|golangci-lint|hugo|gcloud|az) version|kubectl version --client|pi --(version|help)",
  // These know their subcommands, and run none that is given `--help`.
  `(gh|glab) (api|pr|mr|issue|run|repo|release|workflow|auth|search|label|gist|ci)( ${WORD})? (--help|-h)`,
  `(npm|pip3?|uv( pip| tool| python)?|poetry|ruff|rustup|brew|docker( compose| container| image| volume| network)?|podman|terraform|tofu|golangci-lint|systemctl|conda) ${WORD} --help`,
  "(cargo (build|check|test|run|bench|doc|add|remove|update|install|publish|tree|clippy|fmt|new|init)|kubectl (get|describe|logs|apply|create|delete|exec|config|rollout)|helm (install|upgrade|list|template|repo)|pnpm (install|add|remove|update|list|run|publish)|go (build|test|run|vet|mod|list|doc|get|install)) (--help|-h)",
  `pip3? ${WORD} -h|(dotnet (build|test|add|new|publish|restore)|yarn (add|install|remove)) --help`,
  String.raw`(go|gh|npm|pip3?|uv|docker|rustup|kubectl|helm) help( ${WORD}){0,2}|man( \d)? \w[\w.-]*`,

  `((npm|pnpm) (ls|list|why|explain)|bun pm ls|poetry show|gem (which|contents)|apt-cache (policy|show|search)|rpm -q[ail]?|(uv )?pip3? (list|show|freeze|check)|npm pkg get|(gem|brew|conda|pipx|apt|uv tool) list)${NAMES}`,
  "npm run|(npm|pnpm) (root|prefix|bin)( -g| --global)?|(npm|pnpm) config get (registry|prefix|cache)|pnpm store path",
  String.raw`go env( -json)?( [A-Z][A-Z\d_]*)*|go mod (graph|why( -m)?${NAMES})`,
  // With `@version`, or with `list -u`, Go would fetch modules that the project does not use.
  String.raw`go doc( (-(all|src|short|u|c|cmd)|[\w.][\w./*-]*))*|go version -m [\w./-]+`,
  String.raw`go list( (-(m|json|deps|test|e)|-f \{\{[^-]*\}\}|[\w.][\w./*-]*))*`,
  String.raw`rustc (-vV|--print[= ](sysroot|cfg|target-list)|--explain E\d+)|rustup (show active-toolchain|which \w+|(toolchain|target|component) list( --installed)?)`,
  `cargo (--list|locate-project|metadata --no-deps( --format-version[= ]1)?|tree --(locked|frozen)${NAMES})`,
  `uv (python|cache|tool) dir|(pyenv|rbenv) versions?|(asdf|mise) (current|ls|list)|brew --prefix${NAMES}|dpkg -[lLsS]${NAMES}`,
  `pkg-config --(modversion|cflags|libs|exists)${NAMES}|dotnet --(info|list-sdks|list-runtimes)|xcode-select -p|just (--list|-l|--summary)`,
  "conda (info|env list)|poetry env (info|list)|uv python (list|find)|gem env|php -m|xcrun --show-sdk-(path|version)",
  String.raw`mise (tasks( ls)?|(which|where) [\w-]+)|dotnet sln list|cargo pkgid|terraform fmt( -(diff|recursive))* -check( -(diff|recursive))*`,
  String.raw`nvidia-smi( -L| --query-gpu=[\w.,]+ --format=[\w,]+)?|ifconfig( -a)?|ip( -br)? (a|addr|route|link)( show)?|sysctl( -n)? (hw|machdep)\.[\w.]+|top (-bn ?1|-b -n ?1|-l 1)`,
  "tmux (ls|list-sessions|list-windows|list-panes)( -a)?",
];

const QUERY = new RegExp(`^(${QUERIES.join("|")})$`);

export const isQuery = (command: string): boolean => command.length < 1000 && QUERY.test(command.trimEnd());

const TOOL = new RegExp(`^(${TOOLS})$`);

/** Whether a program is a common tool, and not one that could be a wrapper that the table lacks. */
export const isCommonTool = (name: string): boolean => TOOL.test(name);

export const namesPackageFolder = (command: string): boolean =>
  /^(go env GO(MODCACHE|ROOT)|p?npm root( -g| --global)?|rustc --print[= ]sysroot|uv (tool|python) dir)$/.test(command);
