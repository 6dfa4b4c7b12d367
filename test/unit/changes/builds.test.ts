import { expect, test } from "vitest";
import { shellCall, toolCall } from "../../../src/agents/conversation/tool-call.ts";
import { readWrites } from "../../../src/features/changes/authorship.ts";
import { callTimes } from "../../../src/features/worktrees/builds.ts";
import type { ToolCall } from "../../../src/protocol/item.ts";

/** The calls come ten milliseconds apart, in a turn that ends at 100. */
function timesOf(...calls: ToolCall[]) {
  const items = calls.map(
    (call, index) => ({ ...call, id: `${index}`, kind: "tool", status: "done", at: 10 * (index + 1) }) as const,
  );
  return callTimes([readWrites({ id: "turn", outcome: "completed", startedAt: 0, endedAt: 100 }, items, "/shop")]);
}

test.each([
  "npm run build",
  "cd web && CI=1 pnpm --filter shop test:unit 2>&1 | tail -20",
  "npx tsc -p .",
  "./gradlew assemble",
  "python -m pytest",
  "cargo build --release; git status",
])("`%s` is a build", (command) => {
  expect(timesOf(shellCall("Bash", command))).toEqual({ builds: [[10, 100]], others: [] });
});

test.each([
  "python train.py",
  "cp notes.md build",
  "cargo run",
  "npm run scrape",
  "npm test && node crawl.js",
  "makeover",
])("`%s` may have written work", (command) => {
  expect(timesOf(shellCall("Bash", command))).toEqual({ builds: [], others: [[10, 100]] });
});

test("each call lasts until the next, and a subagent is never a build", () => {
  const calls = [shellCall("Bash", "make"), shellCall("Bash", "git diff"), toolCall("Task", "subagent", "npm test")];
  expect(timesOf(...calls)).toEqual({ builds: [[10, 20]], others: [[30, 100]] });
});
