import { expect, test } from "vitest";
import { type Chat, Rig } from "./support/rig.ts";

/** The agent tells its sum, and the time for a late report passes. */
async function report(rig: Rig, chat: Chat, costUsd: number): Promise<void> {
  chat.agent.listener?.({ type: "usage", usage: { costUsd } });
  await rig.until("the sum", () => rig.daemon.view.sessions[chat.id]?.usage.costUsd === costUsd);
  await rig.clock.pass(1000);
}

async function spend(rig: Rig, chat: Chat, ...sums: number[]): Promise<void> {
  const text = `#hold until ${sums.join(" ")}`;
  await chat.send(text);
  await chat.held();
  for (const sum of sums) await report(rig, chat, sum);
  chat.agent.goOn();
  await chat.outcomeOf(text);
  await rig.clock.pass(1000);
}

const costsOf = (chat: Chat): (number | undefined)[] => chat.turns.map(({ costUsd }) => costUsd);

test("each rise goes to its turn, also one that is reported once the next has begun", async () => {
  const rig = await Rig.create();
  const chat = await rig.start();
  await spend(rig, chat, 1, 3);
  await chat.hold();
  await chat.send("#hold next");
  chat.agent.goOn();
  await rig.until("the next turn", () => chat.turns.length === 3);
  await report(rig, chat, 7);
  await report(rig, chat, 15);
  expect(costsOf(chat)).toEqual([3, 4, 8]);
});

test("a restart of the daemon costs nothing, but what was spent without one goes to no turn", async () => {
  const rig = await Rig.create();
  const chat = await rig.start();
  await spend(rig, chat, 1);
  await rig.crash();
  await spend(rig, chat, 3);
  const { agent } = chat;
  await rig.crash(async () => {
    agent.take("typed at the desk");
    await rig.until("its end", () => !agent.isInTurn);
    await rig.clock.pass(1000);
  });
  await rig.until("that turn", () => chat.turns.length === 3);
  await spend(rig, chat, 50, 51);
  await spend(rig, chat, 55);
  expect(costsOf(chat)).toEqual([1, 2, undefined, undefined, 4]);
});

test("what a conversation spent outside CodeTap is not added to its last turn when it is resumed", async () => {
  const rig = await Rig.create();
  const chat = await rig.start();
  await spend(rig, chat, 1);
  await rig.settle(rig.core.sessions.close(chat.id));
  await rig.settle(rig.core.sessions.resume({ sessionId: chat.id, force: true }));
  await chat.reach("idle");
  await report(rig, chat, 50);
  await spend(rig, chat, 52);
  expect(costsOf(chat)).toEqual([1, 2]);
});

test("a turn is not charged with the sum of a conversation that was switched to, nor with a sum that fell", async () => {
  const rig = await Rig.create();
  const chat = await rig.start();
  await spend(rig, chat, 1);
  chat.agent.clear();
  await rig.until("the switch", () => chat.turns.length === 0);
  await spend(rig, chat, 50);
  await spend(rig, chat, 52);
  await spend(rig, chat, 1, 2);
  await spend(rig, chat, 5);
  expect(costsOf(chat)).toEqual([undefined, 2, undefined, 3]);
});
