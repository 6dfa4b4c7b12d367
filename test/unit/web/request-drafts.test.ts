import { expect, test } from "vitest";
import { readRequestDraft, saveRequestDraft } from "../../../src/clients/web/requests/request-drafts.ts";
import type { OpenRequest } from "../../../src/protocol/request.ts";
import { memorySlot } from "./memory-slot.ts";

const PLAN: OpenRequest = { id: "r", sessionId: "s", kind: "plan", title: "Plan?", text: "One", options: [], since: 0 };
const DRAFT = { replies: [], text: "add tests", explaining: "revise" };

test("a draft comes back under the next daemon's id, and for no other request", () => {
  const slot = memorySlot("not JSON");
  saveRequestDraft(slot, PLAN, DRAFT);
  expect(readRequestDraft(slot, { ...PLAN, id: "other", since: 5 })).toEqual(DRAFT);
  for (const other of [{ text: "Two" }, { sessionId: "t" }])
    expect(readRequestDraft(slot, { ...PLAN, ...other }).text).toBe("");
  saveRequestDraft(slot, PLAN);
  expect(slot.read()).toBeNull();
});

test("nothing of a dialog is stored", () => {
  const slot = memorySlot();
  saveRequestDraft(slot, { ...PLAN, kind: "dialog" }, DRAFT);
  expect(slot.read()).toBeNull();
});
