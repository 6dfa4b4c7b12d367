import { expect, test } from "vitest";
import { Chat, Rig } from "./support/rig.ts";

test("with an agent that has no headless mode, a run is start, send, wait and close", async () => {
  const rig = await Rig.create();
  const first = await rig.settle(rig.run("#tools:2", { name: "job" }));
  expect(first).toMatchObject({ type: "result", outcome: "completed", text: "echo: #tools:2", toolCalls: [{}, {}] });
  const second = await rig.settle(rig.run("again", { name: "job" }));
  expect(second).toMatchObject({
    sessionId: first.sessionId,
    conversationId: first.conversationId,
    text: "echo: again",
  });
  expect([...rig.machine.agents.values()].map(({ ending }) => ending !== undefined)).toEqual([true, true]);
  expect(new Chat(rig, first.sessionId!).session).toMatchObject({ state: "saved", exit: undefined });
});

test.each([
  ["#fail", "failed", "api_error", "overloaded"],
  ["#limit", "limited", "api_error", "limit was reached: Resets at noon"],
  ["#refuse", "refused", "agent_failed", "No secrets in prompts"],
  ["#die", "failed", "agent_failed", "Out of memory"],
])("a run in a live session that ends by %s fails, with the outcome", async (step, outcome, code, words) => {
  const rig = await Rig.create();
  const chat = await rig.start();
  const end = await rig.settle(rig.run(step, { resume: chat.id }));
  expect(end).toMatchObject({ type: "error", outcome, code, error: expect.stringContaining(words) });
});

test("a run that somebody interrupts is no success, and has the reply so far", async () => {
  const rig = await Rig.create();
  const chat = await rig.start();
  const run = rig.run("#hold", { resume: chat.id });
  await rig.until("the reply", () => chat.session.step === "Writing");
  await rig.settle(rig.core.controls.stop(chat.id));
  expect(await rig.settle(run)).toMatchObject({
    type: "error",
    code: "cancelled",
    outcome: "interrupted",
    text: "echo: ",
  });
});

test("a run's time limit stops its own turn only, and takes back a message that has not gone", async () => {
  const rig = await Rig.create();
  const chat = await rig.start();
  const own = rig.run("#hold own", { resume: chat.id, timeoutSeconds: 10 });
  await rig.until("the reply", () => chat.session.step === "Writing");
  const waiting = rig.run("never", { resume: chat.id, timeoutSeconds: 5 });
  await chat.send("the user's");
  await rig.clock.pass(6000);
  expect([await waiting, chat.agent.isInTurn]).toMatchObject([{ code: "timeout" }, true]);
  await rig.clock.pass(6000);
  expect(await own).toMatchObject({ code: "timeout", outcome: "interrupted" });
  expect(rig.prompts).toEqual(["#hold own", "the user's"]);
});

test("a run whose turn ended while no daemon ran is joined again, and not sent again", async () => {
  const rig = await Rig.create();
  void rig.run("#hold", { id: "run" });
  const { sessionId } = await rig.until("the reply", () =>
    rig.core.catalog.active().find(({ step }) => step === "Writing"),
  );
  const chat = new Chat(rig, sessionId);
  const { agent } = chat;
  await rig.crash(() => (agent.goOn(), rig.clock.pass(100)));
  const end = await rig.settle(rig.run("#hold", { id: "run", rejoin: { sessionId, seen: 0 } }));
  expect(end).toMatchObject({ type: "result", text: "echo: #hold" });
  expect([rig.prompts, chat.session.state]).toEqual([["#hold"], "saved"]);
});

test("a run does not close its session over a message that the user has sent meanwhile", async () => {
  const rig = await Rig.create();
  const run = rig.run("#hold");
  const chat = new Chat(rig, (await rig.until("its session", () => rig.core.lifecycle.all()[0])).record.id);
  await chat.held();
  await chat.send("mine");
  chat.agent.goOn();
  await rig.settle(run);
  expect(await chat.outcomeOf("mine")).toMatchObject({ outcome: "completed" });
});
