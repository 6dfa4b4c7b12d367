import { expect, test } from "vitest";
import { describeClaudeTool } from "../../../src/agents/claude/tools.ts";
import { clampItem, withDiff } from "../../../src/agents/conversation/tool-call.ts";
import { describeGeminiTool } from "../../../src/agents/gemini/tools.ts";

const call = { name: "edit", category: "edit", summary: "a" } as const;

test.each([
  { describe: describeClaudeTool, shell: "Bash", edit: "Edit", write: "Write", mcp: "mcp__demo__echo" },
  {
    describe: describeGeminiTool,
    shell: "run_shell_command",
    edit: "replace",
    write: "write_file",
    mcp: "mcp_demo_echo",
  },
])("$shell and its kin are described whole", ({ describe, shell, edit, write, mcp }) => {
  const command = `echo a\n${"x".repeat(50_000)}`;
  expect(describe(shell, { command })).toEqual({
    name: shell,
    category: "shell",
    summary: `echo a ${"x".repeat(192)}…`,
    input: command,
  });
  expect(describe(edit, { file_path: "a", old_string: "1\n2", new_string: "1\n3" })).toMatchObject({
    category: "edit",
    summary: "a",
    diff: "@@ -1,2 +1,2 @@\n 1\n-2\n+3",
    added: 1,
    removed: 1,
  });
  expect(describe(write, { file_path: "a", content: "++ x\n".repeat(9000) })).toMatchObject({
    category: "write",
    added: 9000,
    removed: 0,
  });
  expect(describe(mcp, { a: 1 })).toMatchObject({ category: "mcp", input: '{\n  "a": 1\n}' });
  expect(describe(shell, { command: ["odd"] }).input).toContain("odd");
  expect(describe("constructor", null)).toEqual({ name: "constructor", category: "other", summary: "constructor" });
});

test("a diff loses its headers, but not the lines that look like them", () => {
  const hunk = "@@ -1,1 +1,1 @@\n--- comment\n+++ counter";
  expect(withDiff(call, `Index: a\n=====\n--- a\tCurrent\n+++ a\tProposed\n${hunk}\n`)).toEqual({
    ...call,
    diff: hunk,
    added: 1,
    removed: 1,
  });
});

test("each of several files keeps its name", () => {
  const { diff } = withDiff(call, "--- a\n+++ a\n@@ -0,0 +1 @@\n+1\n--- b\n+++ b\n@@ -1 +0,0 @@\n-2\n");
  expect(diff).toBe("+++ a\n@@ -0,0 +1 @@\n+1\n+++ b\n@@ -1 +0,0 @@\n-2");
});

test("long fields are cut at 16 KB, between characters", () => {
  const item = { ...call, id: "a", kind: "tool", status: "done", input: "short" } as const;
  expect(clampItem(item)).toBe(item);
  expect(clampItem({ ...item, output: `a${"😀".repeat(5000)}` })).toEqual({
    ...item,
    output: `a${"😀".repeat(4095)}`,
    truncated: true,
  });
});
