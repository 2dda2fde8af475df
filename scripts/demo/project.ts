import type { Files } from "@pi-kin/testkit";

/** The line that reaches the prompt only through a reference. */
export const CONVENTION = "Money is counted in whole cents.";

/** A small shop with two bugs, a secret, and conventions that AGENTS.md imports. */
export const SAMPLE_PROJECT: Files = {
  "AGENTS.md": "# Corner shop\n\nFollow @docs/conventions.md in every change.\n",
  "docs/conventions.md": `${CONVENTION}\nEvery fix comes with a test.\n`,
  ".env": "PAYMENT_KEY=not-a-real-key\n",
  ".gitignore": ".env\n",
  "src/cart.js": `import { discount } from "./discount.js";
import { tax } from "./tax.js";

export function total(items, coupon) {
  const net = items.reduce((sum, item) => sum + item.cents * item.count, 0);
  const due = net - discount(net, coupon);
  return due + tax(due);
}
`,
  "src/discount.js": "export const discount = (cents, coupon) => (coupon ? cents * coupon.percent : 0);\n",
  "src/tax.js": "export const tax = (cents) => cents * 0.19;\n",
};
