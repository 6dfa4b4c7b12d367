import { describe, expect, test } from "vitest";
import { type Chat, Rig } from "./support/rig.ts";

/** A session in a turn that takes these steps once it goes on, with two messages queued. */
async function behind(steps = ""): Promise<{ rig: Rig; chat: Chat }> {
  const rig = await Rig.create();
  const chat = await rig.start();
  await chat.hold(steps);
  await chat.send("second");
  await chat.send("third");
  return { rig, chat };
}

describe("after a failed turn", () => {
  test("the queue is held, also across a restart, until it is skipped", async () => {
    const { rig, chat } = await behind("#fail");
    chat.agent.goOn();
    await chat.reach("waiting");
    const asked = chat.requests;
    expect(asked[0]?.options.map(({ label }) => label)).toEqual(["Try again", "Skip it"]);
    await chat.send("fourth");
    await rig.crash();
    await rig.clock.pass(60_000);
    expect([rig.prompts.length, chat.requests]).toEqual([1, asked]);
    expect(chat.queue.map(({ held }) => held)).toEqual([true, true, true]);

    await chat.answer("continue");
    await chat.outcomeOf("fourth");
    expect(rig.prompts.slice(1)).toEqual(["second", "third", "fourth"]);
  });

  test("Try again repeats the failed step first, and asks again if that fails too", async () => {
    const { rig, chat } = await behind("#fail");
    chat.agent.goOn();
    rig.model.script = () => "#fail";
    await chat.answer("retry");
    await rig.until("a second failure", () => chat.turns[1]?.outcome === "failed");
    rig.model.script = () => "";
    await chat.answer("retry");
    await chat.outcomeOf("third");
    expect(rig.prompts).toEqual(["#hold #fail", "#hold #fail", "#hold #fail", "second", "third"]);
  });

  test("a later turn that completes lets the queue go", async () => {
    const { rig, chat } = await behind("#fail");
    chat.agent.goOn();
    await chat.reach("waiting");
    chat.agent.take("go on");
    await chat.outcomeOf("third");
    expect([rig.prompts.slice(1), chat.requests]).toEqual([["go on", "second", "third"], []]);
  });

  test.each<[string, (rig: Rig, chat: Chat) => unknown]>([
    ["a `!` command", (_, chat) => chat.agent.runShell()],
    ["/clear", (_, chat) => chat.agent.clear()],
    [
      "a prompt that is stopped at the desk",
      async (_, chat) => {
        chat.agent.take("#hold oops");
        await chat.held();
        chat.agent.interrupt();
      },
    ],
    [
      "a close, and a release that resumes the session",
      async (rig, chat) => {
        await rig.settle(rig.core.sessions.close(chat.id));
        await rig.settle(rig.core.controls.releaseQueue(chat.id));
      },
    ],
  ])("Try again still repeats the failed step after %s", async (_, meanwhile) => {
    const { rig, chat } = await behind("#fail");
    chat.agent.goOn();
    await chat.reach("waiting");
    await rig.clock.pass(100);
    await meanwhile(rig, chat);
    await rig.clock.pass(60_000);
    expect(chat.requests).toMatchObject([{ title: expect.stringContaining("The turn failed") }]);
    const before = rig.prompts.length;
    rig.model.script = () => "";
    await chat.answer("retry");
    await chat.outcomeOf("third");
    expect(rig.prompts.slice(before)).toEqual(["#hold #fail", "second", "third"]);
  });

  test.each([
    ["#fail", "The turn failed", "The model is overloaded"],
    ["#limit", "The plan's limit was reached", "Resets at noon"],
    ["#mute", "The turn was interrupted", "without saying how"],
  ])("the notice of a queue that %s has stopped says why", async (step, title, body) => {
    const { rig, chat } = await behind(step);
    chat.agent.goOn();
    await rig.clock.pass(60_000);
    expect(rig.notices).toMatchObject([{ title: expect.stringContaining(title), body: expect.stringContaining(body) }]);
  });

  test("the request goes with the last message that it holds", async () => {
    const { rig, chat } = await behind("#fail");
    chat.agent.goOn();
    await chat.reach("waiting");
    for (const id of ["second", "third"]) rig.core.queue.cancel(chat.id, id);
    expect([chat.session.state, chat.requests]).toEqual(["idle", []]);
    expect(await chat.say("fresh")).toMatchObject({ outcome: "completed" });
  });
});

describe("Stop", () => {
  test("holds what was queued, lets a later message past, and one call releases the rest", async () => {
    const { rig, chat } = await behind();
    await rig.settle(rig.core.controls.stop(chat.id));
    await rig.crash();
    await chat.say("instead");
    await rig.clock.pass(60_000);
    expect(chat.queue).toMatchObject(
      ["second", "third"].map((id) => ({ id, held: true, reason: expect.stringContaining("stopped") })),
    );
    await rig.settle(rig.core.controls.releaseQueue(chat.id));
    await chat.outcomeOf("third");
    expect(rig.prompts).toEqual(["#hold", "instead", "second", "third"]);
  });

  test("at the desk holds the queue too", async () => {
    const { rig, chat } = await behind();
    chat.agent.interrupt();
    await rig.clock.pass(60_000);
    expect([rig.prompts, chat.queue.map(({ held }) => held)]).toEqual([["#hold"], [true, true]]);
  });

  test("at the desk holds the queue also after a command was allowed from the phone", async () => {
    const { rig, chat } = await behind("#ask #run");
    chat.agent.goOn();
    await chat.answer("allow");
    await rig.clock.pass(5000);
    chat.agent.interrupt();
    await rig.clock.pass(60_000);
    expect(chat.queue.map(({ held }) => held)).toEqual([true, true]);
  });

  test("holds nothing if it is found in the past of a session that has no stored turn, as after an upgrade", async () => {
    const { rig, chat } = await behind();
    await chat.send("#hold urgent");
    await rig.settle(rig.core.controls.sendNow(chat.id, "#hold urgent"));
    await rig.clock.pass(3000);
    rig.core.db.run("DELETE FROM turns");
    await rig.crash();
    chat.agent.goOn();
    expect(await chat.outcomeOf("third")).toMatchObject({ outcome: "completed" });
  });

  test("right after a send finds the turn that the send starts", async () => {
    const rig = await Rig.create();
    const chat = await rig.start();
    await chat.send("#hold");
    await rig.settle(rig.core.controls.stop(chat.id));
    expect(await chat.outcomeOf("#hold")).toMatchObject({ outcome: "interrupted" });
  });

  test("is not what Send now does: the rest follows", async () => {
    const { rig, chat } = await behind();
    await rig.settle(rig.core.controls.sendNow(chat.id, "third"));
    await chat.outcomeOf("second");
    expect(rig.prompts).toEqual(["#hold", "third", "second"]);
  });
});

test.each([
  ["Save", "fixed", (rig: Rig, id: string) => rig.core.queue.edit(id, "third", "fixed")],
  ["Cancel", "third", (rig: Rig, id: string) => rig.core.queue.keepAsItIs(id, "third")],
])("a message that is being edited waits for %s, with those behind it", async (_, text, finish) => {
  const { rig, chat } = await behind();
  await chat.send("fourth");
  rig.core.queue.beginEdit(chat.id, "third");
  chat.agent.goOn();
  await rig.clock.pass(60_000);
  expect(rig.prompts).toEqual(["#hold", "second"]);
  expect(chat.queue[0]?.reason).toContain("edit");
  finish(rig, chat.id);
  await chat.outcomeOf("fourth");
  expect(rig.prompts.slice(2)).toEqual([text, "fourth"]);
});

test("an edit that nobody finishes counts as held, keeps no news back, and can be released", async () => {
  const { rig, chat } = await behind();
  rig.core.queue.beginEdit(chat.id, "second");
  chat.agent.goOn();
  await rig.clock.pass(60_000);
  expect([chat.queue[0]?.held, rig.notices[0]?.title]).toEqual([true, "project: Finished"]);
  await rig.settle(rig.core.controls.releaseQueue(chat.id));
  await chat.outcomeOf("third");
  expect(rig.prompts.slice(1)).toEqual(["second", "third"]);
});

test("the queue waits until every owner has released its own hold", async () => {
  const rig = await Rig.create();
  const chat = await rig.start();
  for (const owner of ["one", "other"]) rig.core.queue.hold(chat.id, { owner, reason: `Waiting for ${owner}` });
  expect(await chat.send("hello")).toMatchObject({ state: "queued", reason: "Waiting for one" });
  rig.core.queue.release(chat.id, "one");
  await rig.settle(rig.core.controls.releaseQueue(chat.id));
  await rig.clock.pass(60_000);
  expect([rig.prompts, chat.queue[0]?.reason]).toEqual([[], "Waiting for other"]);
  rig.core.queue.release(chat.id, "other");
  expect(await chat.outcomeOf("hello")).toMatchObject({ outcome: "completed" });
});

test("messages that outlive their agent go to the next one only when the user says so", async () => {
  const { rig, chat } = await behind("#die");
  chat.agent.goOn();
  await chat.reach("saved");
  await chat.say("new");
  await rig.clock.pass(60_000);
  expect(chat.queue.map(({ held, reason }) => held && reason)).toEqual(
    Array(2).fill(expect.stringContaining("ended first")),
  );
  await rig.settle(rig.core.sessions.close(chat.id));
  await rig.settle(rig.core.controls.releaseQueue(chat.id));
  await chat.outcomeOf("third");
  expect(rig.prompts.slice(1)).toEqual(["new", "second", "third"]);
});
