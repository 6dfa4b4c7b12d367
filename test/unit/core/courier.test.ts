// The paths of a message that real agents take only when something breaks at an exact moment.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import type { Driver, OutgoingMessage, SendResult } from "../../../src/agents/adapter.ts";
import { Hub } from "../../../src/core/hub.ts";
import { Courier } from "../../../src/core/queue/courier.ts";
import { Outbox } from "../../../src/core/queue/outbox.ts";
import { Queue } from "../../../src/core/queue/queue.ts";
import { newRecord } from "../../../src/core/sessions/records.ts";
import { openStore } from "../../../src/core/store/store.ts";
import { systemClock as clock } from "../../../src/platform/clock.ts";
import { Backlog } from "../../../src/platform/disk.ts";
import { Database } from "../../../src/platform/sqlite/database.ts";

function create(...texts: string[]) {
  vi.useFakeTimers();
  const folder = mkdtempSync(join(tmpdir(), "codetap-"));
  const db = new Database(join(folder, "db"));
  const store = openStore(db);
  let outbox = new Outbox({ db, store, hub: new Hub(db) });
  onTestFinished(() => {
    vi.useRealTimers();
    db.close();
    rmSync(folder, { recursive: true });
  });
  store.sessions.save(newRecord({ id: "s", adapter: "any", cwd: folder, modifiedAt: 0 }));
  const picture = { id: "p", name: "p.png", mediaType: "image/png", size: 1, path: folder };
  for (const [id, text] of texts.entries()) {
    const body = { id: `m${id}`, text, uploads: text ? [] : [picture] };
    new Queue({ db, store, clock, outbox }).add("s", body, { fromUser: true });
  }
  const given: OutgoingMessage[] = [];

  /** A new daemon's courier, whose agent does this with a message. */
  function daemon(agent: (message: OutgoingMessage) => Promise<SendResult>, hasMissed?: Driver["hasMissed"]): Courier {
    const send = (message: OutgoingMessage): Promise<SendResult> => (given.push(message), agent(message));
    const recipient = {
      sessionId: "s",
      driver: () => ({ send, hasMissed }),
      obstacle: () => undefined,
      isInBackground: () => false,
      prepare: () => undefined,
      received() {},
      changed() {},
    };
    outbox = new Outbox({ db, store, hub: new Hub(db) });
    const courier = new Courier({ outbox, store, clock, backlog: new Backlog() }, recipient);
    courier.pump();
    return courier;
  }
  const reasons = () => texts.map((_, id) => outbox.describe(outbox.get("s", `m${id}`)).reason);
  return {
    daemon,
    store,
    given,
    reasons,
    states: () => texts.map((_, id) => store.messages.find("s", `m${id}`)?.state),
  };
}

const typeIt = async ({ begin, commit }: OutgoingMessage): Promise<SendResult> => (
  begin(),
  commit(),
  { outcome: "typed" }
);
const never = new Promise<SendResult>(() => {});

test("a message with no receipt is never typed again; it becomes unconfirmed, and a late receipt still counts", async () => {
  const { daemon, given, states } = create("one", "two");
  const courier = daemon(typeIt);
  await vi.advanceTimersByTimeAsync(19_000);
  expect(states()).toEqual(["sent", "queued"]);
  await vi.advanceTimersByTimeAsync(2000);
  expect(states()).toEqual(["unconfirmed", "sent"]);
  courier.confirm(" one\n");
  await vi.advanceTimersByTimeAsync(60_000);
  expect(states()).toEqual(["delivered", "unconfirmed"]);
  expect(given.map(({ text }) => text)).toEqual(["one", "two"]);
});

test("a daemon that died before the Enter leaves a message that is safe to type again", async () => {
  const { daemon, given, states } = create("one");
  daemon(({ begin }) => (begin(), never)).stop();
  daemon(typeIt);
  expect(given.map(({ retry }) => retry)).toEqual([false, true]);
  expect(states()).toEqual(["sent"]);
});

test("a daemon that died after the Enter leaves one that only the agent's file can confirm", async () => {
  const { daemon, given, states } = create("yes");
  daemon(({ commit }) => (commit(), never)).stop();
  const next = daemon(typeIt);
  next.confirm("yes", { at: Date.now() - 1 });
  expect(states()).toEqual(["sent"]);
  next.confirm("yes", { at: Date.now() });
  expect([states(), given.length]).toEqual([["delivered"], 1]);
});

test("a composer that never takes the text fails the message, and the queue goes on", async () => {
  const { daemon, given, states } = create("stuck", "fine");
  daemon(async (message) =>
    message.text === "fine" ? typeIt(message) : (message.begin(), { outcome: "blocked", reason: "no echo" }),
  );
  await vi.advanceTimersByTimeAsync(5000);
  expect(given.map(({ text }) => text)).toEqual(["stuck", "stuck", "stuck", "fine"]);
  expect(states()).toEqual(["failed", "sent"]);
});

test.each([
  ["", "failed"],
  ["", "unconfirmed"],
  ["yes", "failed"],
  ["yes", "unconfirmed"],
])("a message %j that ended %s takes neither the receipt nor the prompt of the next like it", async (text, state) => {
  const { daemon, states } = create(text, text);
  const courier = daemon(async (message) =>
    message.id === "m0" && state === "failed"
      ? (message.begin(), { outcome: "refused", reason: "no" })
      : typeIt(message),
  );
  await vi.advanceTimersByTimeAsync(state === "failed" ? 1000 : 21_000);
  for (const saved of [undefined, { at: Date.now() }, { at: Date.now() }]) courier.confirm(`[Image #1] ${text}`, saved);
  expect(states()).toEqual([state, "delivered"]);
});

test.each([
  ["before", 1],
  ["after", 22_000],
])("a prompt of its own, written %s the next like it went, settles an unconfirmed message", async (_, delay) => {
  const { daemon, states } = create("", "");
  const start = Date.now();
  const courier = daemon(typeIt);
  await vi.advanceTimersByTimeAsync(23_000);
  courier.confirm("[Image #2]");
  courier.confirm("[Image #2]", { at: start + 21_000 });
  expect(states()).toEqual(["unconfirmed", "delivered"]);
  courier.confirm("[Image #1]", { at: start + delay });
  expect(states()).toEqual(["delivered", "delivered"]);
});

test("the next message waits for the turn, while the call that typed the one before has not yet returned", () => {
  const { daemon, reasons } = create("one", "two");
  daemon((message) => (message.begin(), message.commit(), never));
  expect(reasons()).toEqual([undefined, "Waiting for the turn to end"]);
});

test("a message that the last daemon never handed over goes again, with its note, before the next", async () => {
  const { daemon, store, given, states } = create("one", "two");
  store.notes.add("s", "Your files were restored.");
  daemon(typeIt).stop();
  const hasMissed = vi.fn<NonNullable<Driver["hasMissed"]>>(async () => true);
  daemon(typeIt, hasMissed);
  await vi.advanceTimersByTimeAsync(20_000);
  expect(given[0]!.text).toContain("Your files were restored.");
  expect(hasMissed.mock.calls.map(([{ text }]) => text)).toEqual([given[0]!.text]);
  expect(given.slice(1)).toMatchObject([{ id: "m0", text: given[0]!.text, retry: true }]);
  // This daemon knows that it did hand it over.
  await vi.advanceTimersByTimeAsync(20_000);
  expect(states()).toEqual(["unconfirmed", "sent"]);
});

test.for([async () => false, () => Promise.reject(new Error("gone"))])(
  "without proof it does not",
  async (hasMissed) => {
    const { daemon, given, states } = create("one");
    daemon(typeIt).stop();
    daemon(typeIt, hasMissed);
    await vi.advanceTimersByTimeAsync(20_000);
    expect([states(), given.length]).toEqual([["unconfirmed"], 1]);
  },
);

test.for([true, false])(
  "a slow proof (%s) says nothing about a message that has gone again since",
  async (isMissed) => {
    const { daemon, given, states } = create("one");
    daemon(typeIt).stop();
    const slow = new Promise<boolean>((resolve) => setTimeout(resolve, 45_000, isMissed));
    const courier = daemon(typeIt, vi.fn<() => Promise<boolean>>(async () => true).mockReturnValueOnce(slow));
    await vi.advanceTimersByTimeAsync(21_000);
    courier.pump();
    await vi.advanceTimersByTimeAsync(25_000);
    expect([states(), given.length]).toEqual([["sent"], 2]);
  },
);
