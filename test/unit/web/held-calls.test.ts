import { expect, test } from "vitest";
import { heldCalls } from "../../../src/clients/web/screens/chat/timeline/held-calls.ts";
import type { ToolItem } from "../../../src/protocol/item.ts";
import type { OpenRequest } from "../../../src/protocol/request.ts";

function call(id: string, patch: Partial<ToolItem> = {}): ToolItem {
  return { id, kind: "tool", name: "Bash", category: "shell", summary: id, status: "running", ...patch };
}

function request(kind: OpenRequest["kind"], tool?: ToolItem): OpenRequest {
  return { id: "r", sessionId: "s", kind, title: "", tool, options: [], since: 0 };
}

test("the call that is asked about waits, with those behind it; one that began before it runs on", () => {
  const items = [call("old", { summary: "asked", status: "done" }), call("server"), call("asked"), call("next")];
  expect([...heldCalls(items, [request("approval", call("asked"))])]).toEqual(["asked", "next"]);
});

test("a question holds its own call, and a subagent's approval or a dialog holds none", () => {
  const items = [call("helper", { category: "subagent" }), call("colour", { category: "question" })];
  expect([...heldCalls(items, [request("question")])]).toEqual(["colour"]);
  expect([...heldCalls(items, [request("approval", call("inner")), request("dialog")])]).toEqual([]);
});

test("a call that names its file by a relative path waits too", () => {
  const asked = request("approval", call("/project/a.ts", { category: "write" }));
  expect([...heldCalls([call("a.ts", { category: "write" })], [asked])]).toEqual(["a.ts"]);
});
