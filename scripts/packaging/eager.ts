import { parseAst } from "rolldown/parseAst";

interface Node {
  type?: string;
  start: number;
  end: number;
}

/**
 * Puts every function of a bundle in parentheses, which makes V8 compile it at load. Node's compile cache holds only
 * what was compiled by then, so this moves the work of a first call into the cache.
 */
export function compiledAtLoad(code: string): string {
  const { body } = parseAst(code);
  const arrows = [...nodesOf(body)].filter(({ type }) => type === "ArrowFunctionExpression");
  const marks = arrows
    .flatMap(({ start, end }) => [[start, "("] as const, [end, ")"] as const])
    .sort(([a], [b]) => a - b);
  const marked =
    marks.map(([at, mark], index) => code.slice(marks[index - 1]?.[0] ?? 0, at) + mark).join("") +
    code.slice(marks.at(-1)?.[0] ?? 0);

  const declared: string[] = [];
  const rest: string[] = [];
  for (const statement of parseAst(marked).body) {
    const text = marked.slice(statement.start, statement.end);
    // A declaration cannot be put in parentheses. As a variable it must come first, where hoisting had it.
    if (statement.type === "FunctionDeclaration") declared.push(`var ${statement.id?.name} = (${text});`);
    else rest.push(text);
  }
  return [...declared, ...rest].join("\n");
}

function* nodesOf(value: unknown): Generator<Node> {
  if (typeof value !== "object" || value === null) return;
  yield value as Node;
  for (const child of Object.values(value)) yield* nodesOf(child);
}
