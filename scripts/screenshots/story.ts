// The sample project of the pictures, and what the scripted model does in it.
import { type Reply, text } from "../../test/model/dialect.ts";
import { paced, type Turn } from "../../test/model/script.ts";

const CART = `export function total(items, coupon) {
  let sum = 0;
  for (const { price, count } of items) {
    sum += price * count;
  }
  return sum - coupon.amount;
}
`;

const FIXED_CART = CART.replace(
  "  return sum - coupon.amount;",
  "  const off = coupon?.amount ?? 0;\n  // A coupon is never paid out.\n  return Math.max(0, sum - off);",
);

const TEST = `import assert from "node:assert";
import { test } from "node:test";
import { total } from "./cart.js";

const tea = { price: 4, count: 2 };

test("never goes below zero", () => {
  const sum = total([tea], { amount: 10 });
  assert.equal(sum, 0);
});
`;

export const FILES = {
  "cart.js": CART,
  "package.json": '{ "type": "module", "scripts": { "test": "node --test" } }\n',
};
export const FIX = "A big coupon makes the total negative. Fix it and add a test.";
export const WORK = "Move the routes to the new router";
export const RACE = "Add free shipping from 50";
export const RACE_CHECK = "node shipping.js";

/** What a prompt that needs no tool is answered. */
const REPLIES = {
  "Review the checkout flow": "The payment is retried with no idempotency key. Shall I add one?",
  "Write the release notes": "The notes for 2.4 are drafted, with three upgrade steps.",
  "Sum up this project": "A shopping cart with coupons, tested with node:test.",
  "What changed since last time?": "A coupon can no longer make the total negative.",
  "Is this change risky?": '{"risky":false}',
};

/** Each entrant of the race writes the next of these. */
const attempts = [
  "export const shipping = (sum) => (sum >= 50 ? 0 : 5);\n",
  "const FREE_FROM = 50;\n\nexport function shipping(sum) {\n  return sum >= FREE_FROM ? 0 : 5;\n}\n",
  "import { rates } from './rates.js';\nexport const shipping = (sum) => rates(sum);\n",
];

/** One reply for each model call of a turn. */
export function storyTurn({ prompt, results, moves }: Turn): Reply {
  if (prompt.includes(WORK))
    return [{ kind: "text", chunks: paced(Array<string>(600).fill("Moving a route.\n"), 1000) }];
  if (prompt.includes(RACE) && results.length === 0) return moves.write("shipping.js", attempts.shift() ?? "");
  const steps: Reply[] = [
    moves.call("Read", { file_path: "cart.js" }),
    [
      text("`total` subtracts the coupon with no floor, and it throws when there is **no coupon** at all."),
      ...moves.write("cart.js", FIXED_CART),
    ],
    moves.write("cart.test.js", TEST),
    [text("Both are fixed. Now the tests."), ...moves.run(["npm test"])],
    [text("The total never goes below zero now, and the test passes.")],
  ];
  const [, reply = "Done."] = Object.entries(REPLIES).findLast(([words]) => prompt.includes(words)) ?? [];
  return (prompt.includes(FIX) && steps[results.length]) || [text(reply)];
}
