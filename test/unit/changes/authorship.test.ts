// Which files a turn's tool calls name, as each agent's adapter describes them.
import { expect, test } from "vitest";
import { describeClaudeTool } from "../../../src/agents/claude/tools.ts";
import { describeChanges } from "../../../src/agents/codex/tools.ts";
import { shellCall } from "../../../src/agents/conversation/tool-call.ts";
import { describeGeminiTool } from "../../../src/agents/gemini/tools.ts";
import { describeCall } from "../../../src/agents/opencode/tools.ts";
import { readWrites, withForeignLines, type Writes } from "../../../src/features/changes/authorship.ts";
import type { Item, ToolCall } from "../../../src/protocol/item.ts";
import type { Outcome } from "../../../src/protocol/turn.ts";

function writesOf(call: ToolCall, outcome: Outcome = "completed"): Writes {
  const items: Item[] = [
    { id: "1", kind: "user", text: "Go" },
    { ...call, id: "2", kind: "tool", status: "done" },
    { id: "3", kind: "assistant", text: "Done" },
  ];
  return readWrites({ id: "turn", outcome, startedAt: 0 }, items, "/shop");
}

const EDIT = describeClaudeTool("Edit", { file_path: "/shop/a b.ts", old_string: "x", new_string: "y" });

test.each<[string, ToolCall, string[]]>([
  ["Claude Code", EDIT, ["a b.ts"]],
  ["Gemini CLI", describeGeminiTool("write_file", { file_path: "src/a.ts", content: "x" }), ["src/a.ts"]],
  [
    "Codex",
    describeChanges([
      { path: "/shop/a", kind: { type: "update", move_path: "/shop/b" }, diff: "" },
      { path: "/shop/c", kind: { type: "delete", move_path: undefined }, diff: "x" },
    ]),
    ["a", "b", "c"],
  ],
  ["OpenCode", describeCall("apply_patch", { patchText: "*** Add File: a\n+x\n*** Delete File: b" }), ["a", "b"]],
])("an edit of %s names its files", (_agent, call, files) => {
  const { edited, isComplete } = writesOf(call);
  expect(isComplete).toBe(true);
  expect([...edited.keys()]).toEqual(expect.arrayContaining(files.map((file) => `/shop/${file}`)));
});

test.each<[string, Writes]>([
  ["a command", writesOf(shellCall("Bash", "make"))],
  ["a subagent", writesOf(describeClaudeTool("Agent", { prompt: "Go" }))],
  ["an MCP tool", writesOf(describeClaudeTool("mcp__db__migrate", {}))],
  ["an edit with no file", writesOf(describeClaudeTool("Edit", {}))],
  ["an interruption", writesOf(EDIT, "interrupted")],
])("after %s, the turn may have changed any file", (_what, { isComplete }) => {
  expect(isComplete).toBe(false);
});

test("a command names the files that it writes, and not those that it reads", () => {
  const { scripted, removed } = writesOf(shellCall("Bash", `cat read >> "a b"; sort read | tee c && rm d`));
  expect([[...scripted], [...removed]]).toEqual([["/shop/a b", "/shop/c"], ["/shop/d"]]);
});

test.each([
  ["only the agent's edit", "@@ -1 +1 @@\n-old line\n+new line", []],
  ["a line that somebody else added", "@@ -1 +1,2 @@\n-old line\n+new line\n+mine", ["é.ts"]],
  ["a line that somebody else removed", "@@ -1,2 +1 @@\n-old line\n-mine\n+new line", ["é.ts"]],
])("a file with %s", (_what, hunk, mixed) => {
  const edit = describeClaudeTool("Edit", { file_path: "/shop/é.ts", old_string: "old line", new_string: "new line" });
  const [from, to] = [String.raw`"a/\303\251.ts"`, String.raw`"b/\303\251.ts"`];
  const patch = `diff --git ${from} ${to}\nindex 1234567..89abcde 100644\n--- ${from}\n+++ ${to}\n${hunk}\n`;
  expect(withForeignLines([writesOf(edit)], "/shop", patch)).toEqual(mixed);
});
