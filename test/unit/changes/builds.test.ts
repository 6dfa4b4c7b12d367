import { expect, test } from "vitest";
import { shellCall, toolCall } from "../../../src/agents/conversation/tool-call.ts";
import { readWrites } from "../../../src/features/changes/authorship.ts";
import { callTimes } from "../../../src/features/worktrees/builds.ts";
import type { Item, ToolCall } from "../../../src/protocol/item.ts";

/** The calls and the agent's words come ten milliseconds apart, in a turn that ends at 100. */
function timesOf(...steps: (ToolCall | string)[]) {
  const items = steps.map((step, index): Item => {
    const common = { id: `${index}`, at: 10 * (index + 1) };
    return typeof step === "string"
      ? { ...common, kind: "assistant", text: step }
      : { ...step, ...common, kind: "tool", status: "done" };
  });
  return callTimes([readWrites({ id: "turn", outcome: "completed", startedAt: 0, endedAt: 100 }, items, "/shop")]);
}

test.each([
  "npm run build",
  "cd web && CI=1 pnpm --filter shop test:unit 2>&1 | tail -20",
  "npx tsc -p .",
  "./gradlew assemble",
  "python -m pytest",
  "cargo build --release; git status",
  "rm -rf dist && timeout 60 npm run build",
  "uv run pytest -q",
  "make -j8",
  "/home/me/.nix-profile/bin/bash -lc 'npm test'",
])("`%s` is a build", (command) => {
  expect(timesOf(shellCall("Bash", command))).toEqual({ builds: [[0, 100]], others: [] });
});

test.each([
  "python train.py",
  "cp notes.md build",
  "cargo run",
  "npm run scrape",
  "npm test && node crawl.js",
  "makeover",
  "make train",
  "python eval.py --split test",
  "npm run eval -- --split test",
  "cargo run -- test",
  "npm run build & python train.py",
])("`%s` may have written work", (command) => {
  expect(timesOf(shellCall("Bash", command))).toEqual({ builds: [], others: [[0, 100]] });
});

test("a call lasts from the step before it until the agent next speaks, and a subagent is never a build", () => {
  const subagent = toolCall("Task", "subagent", "npm test");
  const steps = [shellCall("Bash", "./train.sh"), shellCall("Bash", "make"), "Built", subagent];
  expect(timesOf(...steps)).toEqual({
    builds: [[10, 30]],
    others: [
      [0, 30],
      [30, 100],
    ],
  });
});
