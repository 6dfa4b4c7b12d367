import { afterEach, beforeEach, expect, test, vi } from "vitest";
import type { LinkView } from "../../../src/clients/api/link.ts";
import { Outbox } from "../../../src/clients/web/connection/outbox.ts";
import { CodeTapError } from "../../../src/protocol/errors.ts";
import type { Message } from "../../../src/protocol/message.ts";
import { EMPTY_STATE } from "../../../src/protocol/state.ts";
import { memorySlot } from "./memory-slot.ts";

interface Post {
  message: Message;
  accept(): Promise<unknown>;
  fail(code: "offline" | "bad_folder"): Promise<unknown>;
}

function setUp(status: LinkView["status"], slot = memorySlot()) {
  const posts: Post[] = [];
  const listeners = new Set<() => void>();
  const link = {
    view: { ...EMPTY_STATE, status } as LinkView,
    subscribe: (listener: () => void) => {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
  };
  const send = (sessionId: string, body: { id: string; text: string }): Promise<Message> =>
    new Promise((resolve, reject) => {
      const message: Message = { ...body, sessionId, as: "text", state: "queued", createdAt: 0 };
      posts.push({
        message,
        accept: () => (resolve(message), vi.advanceTimersByTimeAsync(0)),
        fail: (code) => (reject(new CodeTapError(code, `failed: ${code}`)), vi.advanceTimersByTimeAsync(0)),
      });
    });
  const uploading: { resolve(): void; reject(error: Error): void }[] = [];
  const released: string[] = [];
  const outbox = new Outbox({ send }, link, slot, {
    deliver: () => new Promise((resolve, reject) => uploading.push({ resolve, reject })),
    release: ({ id }) => void released.push(id),
  });
  return {
    outbox,
    posts,
    slot,
    released,
    finishUpload: () => (uploading.shift()?.resolve(), vi.advanceTimersByTimeAsync(0)),
    resetUpload: () => (
      uploading.shift()?.reject(new CodeTapError("offline", "reset")),
      vi.advanceTimersByTimeAsync(20_000)
    ),
    posted: () => posts.map(({ message }) => message.text),
    change: (patch: Partial<LinkView>) => {
      link.view = { ...link.view, ...patch };
      for (const listener of listeners) listener();
    },
  };
}

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test("messages written offline survive a reload and go one at a time, in order", async () => {
  const before = setUp("offline");
  before.outbox.add("s", "one");
  before.outbox.add("s", "two");
  expect(before.posts).toEqual([]);

  const { posts, posted, change, slot } = setUp("connecting", before.slot);
  change({ status: "online" });
  expect(posted()).toEqual(["one"]);
  await posts[0]?.accept();
  await posts[1]?.accept();
  expect(posted()).toEqual(["one", "two"]);
  expect(slot.read()).toBeNull();
});

test("a post with no reply is repeated under its id, ahead of later messages", async () => {
  const { outbox, posts, posted } = setUp("online");
  outbox.add("s", "one");
  outbox.add("s", "two");
  await posts[0]?.fail("offline");
  await vi.runOnlyPendingTimersAsync();
  expect(posted()).toEqual(["one", "one"]);
  expect(posts[1]?.message.id).toBe(posts[0]?.message.id);
});

test("a post that hangs is repeated as soon as the link is back", () => {
  const { outbox, posted, change } = setUp("online");
  outbox.add("s", "one");
  change({ status: "offline" });
  change({ status: "online" });
  expect(posted()).toEqual(["one", "one"]);
});

test("a message the link has seen leaves the phone, though its reply never came", async () => {
  const { outbox, posts, posted, change } = setUp("online");
  outbox.add("s", "one");
  change({ messages: posts.map(({ message }) => message) });
  await posts[0]?.fail("offline");
  await vi.runOnlyPendingTimersAsync();
  expect(outbox.messages.get()).toEqual([]);
  expect(posted()).toEqual(["one"]);
});

test("a refusal keeps the text and the reason, and holds up nothing", async () => {
  const { outbox, posts, posted } = setUp("online");
  outbox.add("s", "one");
  outbox.add("s", "two");
  await posts[0]?.fail("bad_folder");
  expect(outbox.messages.get()[0]).toMatchObject({ text: "one", state: "refused", reason: "failed: bad_folder" });
  expect(posted()).toEqual(["one", "two"]);
});

test("a message that may have arrived cannot be rewritten", () => {
  const { outbox, posts } = setUp("online");
  outbox.add("s", "one");
  expect(outbox.resend(posts[0]?.message.id ?? "", "other")).toBe(false);
});

test.each(["{", "{}", '[null, {"id": 1}]'])("damaged storage (%s) counts as empty", (saved) => {
  expect(setUp("online", memorySlot(saved)).outbox.messages.get()).toEqual([]);
});

test("a message waits for its files, can be edited or cancelled until they are up, and keeps its place", async () => {
  const { outbox, posts, posted, released, finishUpload } = setUp("online");
  const file = (id: string) => [{ id, sessionId: "s", name: "a.png", mediaType: "image/png" }];
  outbox.add("s", "cancelled", file("one"));
  outbox.add("s", "first words", file("two"));
  outbox.add("s", "plain");
  outbox.remove(outbox.messages.get()[0]!.id);
  await finishUpload();
  expect(outbox.resend(outbox.messages.get()[0]!.id, "better words")).toBe(true);
  expect(posted()).toEqual([]);

  await finishUpload();
  expect(posts[0]?.message).toMatchObject({ text: "better words", uploads: ["two"] });
  expect(released).toEqual(["one"]);
  await posts[0]?.accept();
  expect([posted(), released]).toEqual([
    ["better words", "plain"],
    ["one", "two"],
  ]);
});

test("an upload that never gets through holds up only its session, and is given up while the link is online", async () => {
  const { outbox, posted, resetUpload, change } = setUp("online");
  outbox.add("s", "stuck", [{ id: "u", sessionId: "s", name: "a.png", mediaType: "image/png" }]);
  outbox.add("s", "behind");
  for (let tries = 0; tries < 4; tries++) await resetUpload();
  change({ status: "offline" });
  await resetUpload();
  change({ status: "online" });
  outbox.add("other", "elsewhere");
  for (let tries = 0; tries < 4; tries++) await resetUpload();
  expect(posted()).toEqual(["elsewhere"]);
  await resetUpload();
  expect(outbox.messages.get()[0]).toMatchObject({ state: "refused", reason: expect.stringContaining("proxy") });
  expect(posted()).toEqual(["elsewhere", "behind"]);
});
