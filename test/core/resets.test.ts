// What a session and a task do when a turn meets the plan's limit.
import { describe, expect, test } from "vitest";
import { GO_ON } from "../../src/core/limits/wait.ts";
import { demandOf } from "../../src/features/upkeep/awake.ts";
import { refusal } from "../support/commands.ts";
import { ABLE, BARE } from "./support/adapters.ts";
import { type Chat, Rig, type RigOptions } from "./support/rig.ts";
import { ServedRig } from "./support/served.ts";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const WORK = "#run #say:worked";

/** The prompts whose turns were not limited. */
function answered({ model }: Rig): string[] {
  return model.turns.flatMap(({ prompt, outcome }) => (outcome === "completed" ? prompt : []));
}

function useUp(rig: Rig, forMs = HOUR, silent = false): number {
  rig.model.limit = { until: rig.clock.now() + forMs, silent };
  return rig.model.limit.until;
}

async function waiting(rig: Rig, chat: Chat): Promise<void> {
  await rig.until("the wait", () => chat.session.limitWait && chat.session.lastTurn?.outcome === "limited");
  await rig.clock.pass(1000);
}

/** A turn that meets the limit after a tool call, with two messages behind it. */
async function limited({
  forMs = HOUR,
  ownDelayMs,
  ...options
}: RigOptions & { forMs?: number; ownDelayMs?: number } = {}) {
  const rig = await Rig.create(options);
  const chat = await rig.start({ adapter: ABLE });
  chat.agent.ownDelayMs = ownDelayMs;
  await chat.send(WORK);
  await rig.until("its call", () => chat.session.step === "work");
  for (const text of ["second", "third"]) await chat.send(text);
  const until = useUp(rig, forMs);
  chat.agent.goOn();
  await waiting(rig, chat);
  return { rig, chat, until };
}

describe("a limited turn", () => {
  test("raises one request and one notice, says until when, and goes on with no answer", async () => {
    const { rig, chat, until } = await limited();
    const asked = chat.requests;
    expect(asked).toMatchObject([
      {
        options: [{ id: "wait" }, { label: expect.stringMatching(/^Move to /) }, { id: "stop" }],
        text: expect.stringMatching(/goes on .*\nUsed up/),
      },
    ]);
    expect(rig.notices).toMatchObject([{ title: "project: The plan's limit was reached" }]);
    expect(rig.daemon.view.sessions[chat.id]).toMatchObject({ state: "idle", limitWait: { until } });
    expect(chat.queue[0]).toMatchObject({ reason: "Waiting for the plan's limit to reset", held: undefined });
    await rig.crash();
    await rig.clock.pass(HOUR - MINUTE);
    expect([chat.requests, rig.prompts]).toEqual([asked, [WORK]]);
    expect(new Set(rig.notices.map(({ tag }) => tag)).size).toBe(1);
    await rig.clock.pass(2 * MINUTE);
    expect(rig.prompts).toEqual([WORK, GO_ON.text, "second", "third"]);
    expect([chat.requests, rig.daemon.view.sessions[chat.id]?.limitWait]).toEqual([[], undefined]);
  });

  test.each<[string, (rig: Rig, chat: Chat) => Promise<unknown>]>([
    ["a daemon that is down at the reset", (rig) => rig.crash(() => rig.clock.pass(2 * HOUR))],
    ["a machine that sleeps through it", async (rig) => rig.clock.suspend(9 * HOUR)],
    ["a close", (rig, chat) => rig.settle(rig.core.sessions.close(chat.id)).then(() => rig.clock.pass(HOUR))],
    ["a reboot", (rig, { agent }) => rig.crash(() => (agent.exit({ code: null }), rig.clock.suspend(HOUR)))],
    [
      "an idle close",
      async (rig, chat) => {
        await rig.clock.pass(30 * MINUTE);
        expect(rig.daemon.view.sessions[chat.id]).toMatchObject({ state: "saved", limitWait: {} });
        expect(demandOf(rig.core)).toBe("live");
        await rig.clock.pass(30 * MINUTE);
      },
    ],
  ])("goes on once, and then the queue, after %s", async (_, meanwhile) => {
    const { rig, chat } = await limited({ config: { closeIdleAfterMinutes: 10 } });
    await meanwhile(rig, chat);
    await rig.clock.pass(MINUTE);
    expect(rig.prompts).toEqual([WORK, GO_ON.text, "second", "third"]);
  });

  test.each(["kill -9", "a full disk"])("goes on once although %s comes at any write of that", async (fault) => {
    for (let writes = 0, isHit = true; isHit; writes++) {
      const { rig, chat } = await limited({ forMs: 5000 });
      await rig.settle(rig.core.sessions.close(chat.id));
      const { db } = rig.daemon;
      db.room = writes;
      await rig.clock.pass(10_000);
      isHit = db.refused > 0 && answered(rig).length === 0;
      db.room = Infinity;
      if (fault === "kill -9") await rig.crash();
      await rig.clock.pass(MINUTE);
      expect(rig.prompts, `after ${writes} writes`).toEqual([WORK, GO_ON.text, "second", "third"]);
      await rig.dispose();
    }
  });

  test("that ends while no daemon runs is asked about by the next", async () => {
    const rig = await Rig.create();
    const chat = await rig.start();
    await chat.hold();
    const { agent } = chat;
    useUp(rig);
    await rig.crash(() => (agent.goOn(), rig.clock.pass(100)));
    await waiting(rig, chat);
    expect([chat.requests.length, rig.notices.length]).toEqual([1, 1]);
  });

  test.each([
    [BARE, ["first", "second"]],
    [ABLE, [GO_ON.text]],
  ])("that the model never saw is sent again only if %s has dropped it", async (adapter, after) => {
    const rig = await Rig.create();
    const chat = await rig.start({ adapter });
    useUp(rig);
    for (const text of ["first", "second"]) {
      expect(await chat.say(text)).toMatchObject({ outcome: "limited" });
      await rig.clock.pass(1000);
    }
    expect([chat.requests, rig.notices.length]).toEqual([[], 1]);
    await rig.clock.pass(HOUR + MINUTE);
    expect(answered(rig)).toEqual(after);
  });

  test("waits again at a second limit, and asks about its new time", async () => {
    const { rig, chat } = await limited();
    await rig.clock.pass(HOUR - MINUTE);
    const until = useUp(rig, 2 * HOUR);
    await rig.clock.pass(2 * MINUTE);
    expect([chat.session.limitWait?.until, chat.requests.length, rig.notices.length]).toEqual([until, 1, 2]);
    await rig.clock.pass(2 * HOUR);
    expect(answered(rig)).toEqual([GO_ON.text, "second", "third"]);
  });

  test("does not need the user for days, and keeps a machine awake only on mains power", async () => {
    const { rig, chat } = await limited({ forMs: 6 * 24 * HOUR });
    expect(demandOf(rig.core)).toBe("live");
    rig.clock.suspend(13 * HOUR);
    await rig.clock.pass(MINUTE);
    expect([chat.requests, chat.session.limitWait]).toEqual([[], expect.anything()]);
  });

  test("with no reset is tried again ever more rarely, and then asks", async () => {
    const rig = await Rig.create();
    const chat = await rig.start();
    useUp(rig, 100 * HOUR, true);
    await chat.say("work");
    await rig.clock.pass(48 * HOUR);
    const gaps = chat.turns.slice(1).map(({ startedAt }, index) => startedAt - chat.turns[index]!.startedAt);
    expect(gaps.map((gap) => Math.round(gap / MINUTE))).toEqual([1, 10, 30, 60, 120, 240, 240, 240, 240, 300]);
    expect([chat.session.limitWait?.until, rig.notices.length]).toEqual([undefined, 2]);
    rig.model.limit = undefined;
    await chat.answer("retry");
    await rig.clock.pass(1000);
    expect([answered(rig), chat.requests]).toEqual([["work"], []]);
  });

  test("asks if its session cannot be resumed, and loses nothing", async () => {
    const { rig, chat } = await limited();
    await rig.settle(rig.core.sessions.close(chat.id));
    const record = rig.core.records.get(chat.id);
    rig.core.records.table.save({ ...record, cwd: rig.project.at("gone") });
    await rig.clock.pass(HOUR + MINUTE);
    expect(chat.requests).toMatchObject([{ text: expect.stringContaining("could not be resumed") }]);
    rig.core.records.table.save(record);
    await chat.answer("retry");
    await chat.outcomeOf("third");
    expect(answered(rig)).toEqual([GO_ON.text, "second", "third"]);
  });
});

describe("during the wait", () => {
  test.each<[string, (rig: Rig, chat: Chat) => unknown]>([
    ["the request's Stop", (_, chat) => chat.answer("stop")],
    ["an interrupt", (rig, chat) => rig.settle(rig.core.controls.stop(chat.id))],
    ["/clear", (_, { agent }) => (agent.cancelGoingOn(), agent.clear())],
    ["Escape at the desk", (_, { agent }) => (agent.cancelGoingOn(), agent.listener?.({ type: "going-on-cancelled" }))],
  ])("%s ends it and the agent's own timer, and holds the queue", async (_, stop) => {
    const { rig, chat } = await limited({ ownDelayMs: MINUTE });
    await stop(rig, chat);
    await rig.clock.pass(2 * HOUR);
    expect([rig.prompts, chat.requests, chat.session.limitWait]).toEqual([[WORK], [], undefined]);
    expect([chat.queue.map(({ held }) => held), rig.notices.length]).toEqual([[true, true], 1]);
  });

  test("a Stop that cannot cancel the agent's timer says so, and changes nothing", async () => {
    const { chat } = await limited({ ownDelayMs: MINUTE });
    chat.agent.hasDraft = true;
    await expect(chat.answer("stop")).rejects.toThrow("could not be cancelled");
    expect(chat.requests).toHaveLength(1);
  });

  test("a saved session can be stopped too", async () => {
    const { rig, chat } = await limited();
    await rig.settle(rig.core.sessions.close(chat.id));
    await rig.settle(rig.core.controls.stop(chat.id));
    await rig.clock.pass(2 * HOUR);
    expect([rig.prompts, rig.daemon.view.sessions[chat.id]?.limitWait]).toEqual([[WORK], undefined]);
  });

  test("a prompt at the desk that succeeds ends it, and one that fails does not", async () => {
    const { rig, chat } = await limited();
    rig.model.limit = undefined;
    chat.agent.take("#fail");
    await rig.clock.pass(MINUTE);
    expect([rig.prompts.length, chat.requests, chat.session.limitWait]).toEqual([2, [], expect.anything()]);
    chat.agent.take("mine");
    await rig.clock.pass(2 * HOUR);
    expect(answered(rig)).toEqual(["mine", "second", "third"]);
  });

  test("a new message keeps its place in the queue, and Send now tries it", async () => {
    const { rig, chat } = await limited();
    await chat.send("fourth");
    await rig.clock.pass(MINUTE);
    expect(rig.prompts).toEqual([WORK]);
    rig.model.limit = undefined;
    await rig.settle(rig.core.controls.sendNow(chat.id, "fourth"));
    await rig.clock.pass(2 * HOUR);
    expect(answered(rig)).toEqual(["fourth", "second", "third"]);
  });

  test("a prompt that the model never got is kept for the user when another succeeds", async () => {
    const rig = await Rig.create();
    const chat = await rig.start();
    useUp(rig);
    await chat.say("dropped");
    rig.model.limit = undefined;
    await chat.say("other");
    await rig.clock.pass(2 * HOUR);
    expect([answered(rig), chat.queue]).toMatchObject([["other"], [{ text: "dropped", held: true }]]);
  });

  test("a feature can offer another answer, which goes on at once", async () => {
    const { rig, chat } = await limited({ ownDelayMs: MINUTE });
    const { resets } = rig.core;
    resets.offerWith(({ id }) => [{ id: "other", label: "Other", choose: () => resets.goOnNow(id) }]);
    await rig.until(
      "the offer",
      () => (rig.core.waits.changed(chat.id), chat.requests[0]?.options.at(-2)?.id === "other"),
    );
    rig.model.limit = undefined;
    await chat.answer("other");
    await chat.outcomeOf("third");
    await rig.clock.pass(2 * HOUR);
    expect(answered(rig)).toEqual([GO_ON.text, "second", "third"]);
  });
});

describe("an agent with a timer of its own", () => {
  test.each([
    ["is left to go on", 2 * MINUTE, "its own go on"],
    ["is taken over if it is late, and then does not", 10 * MINUTE, GO_ON.text],
  ])("%s", async (_, ownDelayMs, prompt) => {
    const { rig } = await limited({ ownDelayMs });
    await rig.crash();
    await rig.clock.pass(2 * HOUR);
    expect(rig.prompts).toEqual([WORK, prompt, "second", "third"]);
  });
});

describe("a task", () => {
  async function paused(leadId?: (rig: Rig) => Promise<string>) {
    const rig = await Rig.create({ files: { "a.txt": "one\n" }, config: { tasks: { limit: 1 } } });
    const first = await rig.task(WORK, { checks: leadId ? [] : ["true"] }, await leadId?.(rig));
    await rig.until("its call", () => first.session.step === "work");
    first.agent.ownDelayMs = MINUTE;
    useUp(rig);
    first.agent.goOn();
    await rig.until("the wait", () => first.session.limitWait);
    rig.model.limit = undefined;
    await rig.clock.pass(1000);
    return { rig, first };
  }

  test("waits without an alarm, gives up its slot, and takes one again before it goes on", async () => {
    const { rig, first } = await paused();
    expect(first.task).toMatchObject({
      state: "queued",
      reason: expect.stringMatching(/limit was reached. It goes on/),
    });
    const second = await rig.task("#run");
    await rig.until("the other's call", () => second.session.step === "work");
    await rig.crash();
    await rig.clock.pass(2 * HOUR);
    expect(first.task).toMatchObject({
      state: "queued",
      alarm: undefined,
      reason: expect.stringContaining("running task"),
    });
    expect([first.turns.length, new Set(rig.notices.map(({ tag }) => tag)).size]).toEqual([1, 1]);
    second.agent.goOn();
    expect(await first.reachTask("ready")).toMatchObject({ checks: { passed: 1 }, report: `echo: ${GO_ON.text}` });
  });

  test("whose worker has died meanwhile is resumed, and its lead hears of the pause and of the end", async () => {
    let lead: Chat | undefined;
    const { rig, first } = await paused(async (own) => {
      own.model.script = (prompt) => (prompt.startsWith("[CodeTap]") ? "" : prompt);
      return (lead = await own.start()).id;
    });
    first.agent.exit({ code: 1 });
    await rig.clock.pass(30 * MINUTE);
    await rig.crash();
    expect(first.task.state).toBe("queued");
    await rig.clock.pass(31 * MINUTE);
    await first.reachTask("ready");
    await rig.clock.pass(1000);
    expect([await lead?.heard("is paused"), await lead?.heard("is ready"), lead?.turns.length]).toEqual([1, 1, 2]);
  });

  test.each<[string, (rig: Rig, chat: Chat) => Promise<unknown>]>([
    ["the request", (_, chat) => chat.answer("stop")],
    ["the task's Stop", (rig, chat) => rig.settle(rig.work.tasks.stop(chat.id, "user"))],
  ])("is stopped by %s for good", async (_, stop) => {
    const { rig, first } = await paused();
    await stop(rig, first);
    await rig.clock.pass(2 * HOUR);
    expect([first.task.state, first.turns.length, first.requests]).toEqual(["stopped", 1, []]);
  });
});

test("a script hears of the limit at once, and only a session of the user's goes on", async () => {
  const rig = await ServedRig.create({ files: { "a.txt": "one\n" } });
  const chat = await rig.start({ adapter: ABLE });
  await chat.say("#write:a.txt=two");
  useUp(rig);
  expect(await refusal(rig, 1, ["send", chat.id, "--wait", "work"])).toMatch(/goes on (at|on) .*limit was reached/s);
  expect(await refusal(rig, 1, ["run", "--resume", chat.id, "more"])).toContain("limit was reached");
  expect(await refusal(rig, 1, ["run", "--adapter", BARE, "alone"])).toContain("limit was reached");
  expect((await rig.cli(["review", "new", chat.id, "--adapter", ABLE, "--wait"])).code).toBe(1);
  await rig.clock.pass(2 * HOUR);
  expect(answered(rig)).toEqual(["#write:a.txt=two", GO_ON.text]);
});
