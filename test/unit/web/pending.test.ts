import { expect, test } from "vitest";
import { hurryLabel, pendingMessages } from "../../../src/clients/web/screens/chat/timeline/pending.ts";
import type { Item } from "../../../src/protocol/item.ts";
import type { Message } from "../../../src/protocol/message.ts";

const sent: Message = { id: "m", sessionId: "s", text: "go on", as: "text", state: "sent", createdAt: 100 };
const prompt = (at: number): Item => ({ id: "i", kind: "user", text: "go on\n", at });

test("a message that both the phone and the daemon hold shows once", () => {
  expect(pendingMessages("s", [sent], [{ ...sent, state: "posted" }], [])).toMatchObject([{ heldBy: "daemon" }]);
});

test("a sent message gives way to its prompt, but not to an earlier one with the same words", () => {
  expect(pendingMessages("s", [sent], [], [prompt(150)])).toEqual([]);
  expect(pendingMessages("s", [sent], [], [prompt(50)])).toHaveLength(1);
  expect(pendingMessages("s", [{ ...sent, state: "queued" }], [], [prompt(150)])).toHaveLength(1);
});

test("Send now is offered only where it gets a message past something", () => {
  expect(hurryLabel({}, true, { state: "busy" }, undefined)).toBe("Send now");
  expect(hurryLabel({ held: true }, true, { state: "idle" }, undefined)).toBe("Send now");
  expect(hurryLabel({}, true, { state: "waiting" }, { kind: "plan" })).toBe("Send now");
  expect(hurryLabel({}, true, { state: "waiting" }, { kind: "dialog" })).toBeUndefined();
  expect(hurryLabel({}, true, { state: "idle" }, undefined)).toBeUndefined();
  expect(hurryLabel({}, false, { state: "idle" }, undefined)).toBe("Send first");
});
