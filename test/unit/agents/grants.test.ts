import { expect, test } from "vitest";
import { PermissionHook, readPermission } from "../../../src/agents/claude/permission.ts";
import { readServerRequest } from "../../../src/agents/codex/server-requests.ts";
import { sessionCovers } from "../../../src/agents/gemini/grants.ts";
import { describeGeminiTool } from "../../../src/agents/gemini/tools.ts";

const EDIT_MODE = { type: "setMode", mode: "acceptEdits", destination: "session" };
const folder = (path: string): object => ({ type: "addDirectories", directories: [path], destination: "session" });
const allow = (toolName: string, ...contents: (string | undefined)[]): object => ({
  type: "addRules",
  behavior: "allow",
  destination: "localSettings",
  rules: contents.map((ruleContent) => ({ toolName, ruleContent })),
});

function claudeAsks(command: string, suggestions: object[]): { covers?: string; granted: object } {
  const hook = { tool_name: "Bash", tool_input: { command }, cwd: "/p", permission_suggestions: suggestions };
  const { request, decide } = readPermission(PermissionHook.parse(hook));
  return { covers: request.options[1]?.covers, granted: decide({ option: "allow-session" }) };
}

test.each([
  ["git commit -m x", [allow("Bash", "git commit *")], 'any command that starts with "git commit"'],
  ["a && b 1", [allow("Bash", "a", "b:*")], 'the command "a"; any command that starts with "b"'],
  ["sh -c 'ls *'", [allow("Bash", "sh -c 'ls *'")], `any command that fits "sh -c 'ls *'", where * is any text`],
  ["cat /etc/hostname", [allow("Read", "//etc/**")], "reading any file under /etc"],
  ["x", [allow("mcp__demo__echo", undefined)], "any use of mcp__demo__echo"],
  ["touch a*", [folder("/p"), EDIT_MODE], undefined],
  ["touch /elsewhere/x", [folder("/elsewhere"), EDIT_MODE], undefined],
  ["echo a > b", [folder("/p")], undefined],
])("Claude Code's card for %s says what it covers, or has no such option", (command, suggestions, covers) => {
  expect(claudeAsks(command, suggestions).covers).toBe(covers);
});

test("of Claude Code's suggestions, only the allow rules are granted, and none is saved", () => {
  const suggestions = [folder("/"), allow("Bash", "make *"), EDIT_MODE, { type: "aNewKind" }];
  expect(claudeAsks("make", suggestions).granted).toEqual({
    behavior: "allow",
    updatedPermissions: [{ ...allow("Bash", "make *"), destination: "session" }],
  });
});

test.each([
  ["commandExecution", { command: "curl x", networkApprovalContext: { host: "a.test" } }, "a.test", "to a.test"],
  ["commandExecution", { command: "x", additionalPermissions: { fileSystem: { write: ["/etc"] } } }, "/etc", "same"],
  ["fileChange", { grantRoot: "/srv" }, "/srv", "under /srv"],
])("Codex's %s request shows what it asks for besides the call", (kind, params, text, covers) => {
  const { request } = readServerRequest(`item/${kind}/requestApproval`, params, () => undefined)!;
  expect(request.text).toContain(text);
  expect(request.options[1]?.covers).toContain(covers);
});

test("Gemini CLI's card names one program only where there is one, and offers nothing that it cannot describe", () => {
  const covers = (command: string, question = "Allow execution of [Shell]?"): string | undefined =>
    sessionCovers(question, describeGeminiTool("run_shell_command", { command }));
  expect(covers("git status")).toBe('any command that starts with "git"');
  for (const command of ["ls && rm x", "bash -c 'rm x'", "A=1 rm x"]) expect(covers(command)).toMatch(/^each program/);
  expect(covers("npm install", "To run [npm], allow access to the following?")).toBeUndefined();
  expect(sessionCovers("Allow execution of [Shell]?", undefined)).toBeUndefined();
});
