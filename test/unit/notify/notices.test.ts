import { expect, test } from "vitest";
import { requestNotice, turnNotice } from "../../../src/features/notify/notices.ts";
import type { ToolCall } from "../../../src/protocol/item.ts";
import type { OpenRequest } from "../../../src/protocol/request.ts";

const SESSION = { sessionId: "s", project: { path: "/shop", name: "shop" }, title: "Fix the cart" };
const OPTIONS = ["allow", "allow-session", "deny"].map((id) => ({ id, label: id }));

function approval(tool: Partial<ToolCall>): OpenRequest {
  const call: ToolCall = { name: "Bash", category: "shell", summary: "npm test", input: "npm test", ...tool };
  return { id: "r", sessionId: "s", kind: "approval", title: "Run it?", tool: call, options: OPTIONS, since: 0 };
}

test("a command that fits is shown whole, with Allow and Deny and nothing wider", () => {
  expect(requestNotice(SESSION, approval({ input: "npm  test" }))).toMatchObject({
    title: "shop: Run it?",
    body: "npm  test",
    options: [{ id: "allow" }, { id: "deny" }],
  });
});

test.each<[string, Partial<ToolCall>]>([
  ["a long command", { input: "x".repeat(101) }],
  ["a second line", { input: "ls\nrm -r ." }],
  ["reordered text", { input: "ls \u202e. r- mr" }],
  ["a command known only by its summary", { input: undefined }],
  ["an edit", { category: "edit", diff: "+x" }],
  ["a tool's arguments", { category: "mcp", input: "{}" }],
])("%s gets no buttons", (_, tool) => {
  expect(requestNotice(SESSION, approval(tool)).options).toBeUndefined();
});

test.each(["dialog", "approval"] as const)("the title and text of a %s with no tool stay on the machine", (kind) => {
  const request: OpenRequest = { ...approval({}), kind, tool: undefined, title: "Enter 1234", text: "code: 1234" };
  expect(JSON.stringify(requestNotice(SESSION, request))).not.toContain("1234");
});

test("the longest notice fits a push, and a stopped turn makes none", () => {
  const text = "😀".repeat(5000);
  const session = { ...SESSION, title: text, project: { path: "/", name: text } };
  const turn = { id: "t", startedAt: 1, endedAt: 2 };
  for (const end of [
    { outcome: "completed", summary: text },
    { outcome: "failed", reason: text },
  ] as const)
    expect(Buffer.byteLength(JSON.stringify(turnNotice(session, { ...turn, ...end })))).toBeLessThan(3500);
  expect(turnNotice(SESSION, { ...turn, outcome: "interrupted" })).toBeUndefined();
});
