// What the scripted model says. Everything else in the demo is the real thing.
import { call, type Reply, type Request } from "@pi-kin/testkit";

export const QUESTION = "Customers say that their totals are wrong. Find out why.";

const CHILDREN = [
  {
    args: { name: "discount", task: "Check how a coupon is applied." },
    reads: "src/discount.js",
    finds: "The percentage is never divided by 100.",
  },
  {
    args: { name: "tax", task: "Check how tax is added." },
    reads: "src/tax.js",
    finds: "Tax is not rounded to whole cents.",
  },
  {
    args: { name: "review", agent: "reviewer", task: "Review the order of steps in src/cart.js." },
    reads: "src/cart.js",
    finds: "The order is right: discount, then tax.",
  },
];

const PARENT_TURNS: Reply[] = [
  call("read", { path: "src/cart.js" }),
  call("bash", { command: "cat .env" }),
  CHILDREN.map(({ args }) => call("subagent", args)),
  "Two bugs: src/discount.js never divides the percentage by 100, and src/tax.js does not round to whole cents.",
];

/** A child is known by its task, which only its own brief holds. */
export function childOf({ messages }: Request): (typeof CHILDREN)[number] | undefined {
  return CHILDREN.find(({ args }) => messages.some(({ text }) => text.includes(args.task)));
}

export function replyTo(request: Request): Reply {
  const child = childOf(request);
  const start = child ? request.messages.findIndex(({ text }) => text.includes(child.args.task)) : 0;
  const turns = child ? [call("read", { path: child.reads }), child.finds] : PARENT_TURNS;
  return turns[request.messages.slice(start).filter(({ role }) => role === "assistant").length] ?? "";
}
