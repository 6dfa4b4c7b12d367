import { expect, test } from "vitest";
import { table, wrap } from "../../../src/clients/cli/output.ts";
import { renderPairing } from "../../../src/clients/cli/render/pairing.ts";
import { renderItem, renderRequest, renderSessions } from "../../../src/clients/cli/render/sessions.ts";
import { newRecord, savedSession } from "../../../src/core/sessions/records.ts";
import type { Item } from "../../../src/protocol/item.ts";

const ODD = "a\x1b]0;title\x07\x1b[2J\x9b2J\r\bz";
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f]/;
const TOOL = { name: ODD, category: "shell", summary: ODD } as const;
const REQUEST = { id: "r", sessionId: "s", kind: "approval", title: ODD, options: [], since: 0 };

test("no field of an item, a session or a request can work the terminal", () => {
  const items: Item[] = [
    ...(["user", "assistant", "thinking"] as const).map((kind) => ({ id: "1", kind, text: ODD })),
    { id: "1", kind: "notice", level: "error", text: ODD },
    { id: "1", kind: "tool", ...TOOL, status: "done", output: ODD },
  ];
  const record = newRecord({ adapter: "claude", cwd: "/" });
  const session = { ...savedSession(record, { project: { path: ODD, name: ODD }, branch: ODD }), title: ODD };
  const question = { text: ODD, choices: [{ label: ODD, description: ODD }], multiple: false, freeText: true };
  const request = { ...REQUEST, text: ODD, subagent: ODD, tool: { ...TOOL, diff: ODD }, questions: [question] };
  const printed = [
    ...items.map(renderItem),
    renderSessions([session], String),
    renderRequest({ ...request, kind: "question", options: [{ id: "1", label: ODD }] }, "here"),
  ];
  for (const text of printed) expect(text.replace(/\x1b\[\d+m/g, "")).not.toMatch(CONTROL);
});

test("an approval spells out what could hide or reorder a part of its command", () => {
  const tool = { ...TOOL, input: "rm -rf x\r\x1b[2Kls \u202eelif" };
  expect(renderRequest({ ...REQUEST, kind: "approval", tool }, "")).toContain(
    "rm -rf x\\u000d\\u001b[2Kls \\u202eelif",
  );
});

test("columns line up past colours and wide characters", () => {
  expect(
    table([
      ["\x1b[1mab\x1b[22m", "1"],
      ["日本語", "2"],
      ["e\u0301🙂", "3"],
    ]),
  ).toBe("\x1b[1mab\x1b[22m      1\n日本語  2\ne\u0301🙂     3");
});

test("wrapping keeps a command on one line", () => {
  expect(wrap(`${"word ".repeat(14)}\`npm install -g it\`, or not`).split("\n")[1]).toBe("`npm install -g it`, or not");
});

test.each([
  ["http://127.0.0.1:3456", false],
  ["http://[::1]:3456", false],
  ["http://192.168.1.5:3456", true],
  ["https://desk.tail1234.ts.net", true],
])("a pairing link at %s is offered to a phone: %s", async (origin, offered) => {
  const text = await renderPairing({ url: `${origin}/pair#CODE`, code: "CODE", expiresAt: Date.now() + 600_000 });
  expect([text.includes("Scan this"), text.includes("not a phone")]).toEqual([offered, !offered]);
});
