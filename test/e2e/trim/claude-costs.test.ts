// What a restart and an edited history cost with Claude Code.
import { expect, test } from "vitest";
import { IS_FULL } from "../../support/agents.ts";
import { Chat } from "../../support/chat.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { testWorld } from "../../support/test-world.ts";
import { allowedTurn, jobWhere, readLargeFile } from "../../support/trim.ts";
import { waitFor } from "../../support/wait.ts";

const SCHEDULE = 'call:CronCreate {"cron":"0 3 1 1 *","prompt":"look at the build"}';
const world = sharedWorld({ agents: ["claude"] });

/** A turn with thinking. Says for each of its model calls whether that held this earlier thought. */
async function thinkAgain(chat: Chat, word: string, thought: string): Promise<boolean[]> {
  const { requests } = world().model;
  const before = requests.length;
  await chat.send(`think:${word}`);
  await chat.replied(word);
  return requests.slice(before).map(({ body }) => JSON.stringify(body).includes(`Thinking about ${thought}`));
}

test("when the API refuses signed thinking after a trim or its undo, the session goes on without it", async () => {
  const { api } = world();
  const chat = await Chat.start(world(), "claude");
  await readLargeFile(chat, "large");
  await thinkAgain(chat, "first", "");
  expect(await thinkAgain(chat, "second", "first")).toEqual([true]);
  expect((await world().cli(["trim", chat.id])).stdout).toMatch(/misses the prompt cache.*loses its earlier thinking/s);

  await api.trim.start(chat.id, { all: true });
  await jobWhere(chat, ({ state }) => state === "done");
  expect(await thinkAgain(chat, "trimmed", "first")).toEqual([true, false]);
  expect(await thinkAgain(chat, "again", "first")).toEqual([false]);

  await api.trim.undo(chat.id, {});
  await jobWhere(chat, ({ action, state }) => action === "undo" && state === "done");
  expect(await thinkAgain(chat, "restored", "trimmed")).toEqual([true, false]);
  expect(await chat.texts("notice")).toEqual([]);
  expect(await chat.texts("assistant")).toEqual(["done", "first", "second", "trimmed", "again", "restored"]);
  await chat.close();
});

test("a prompt that Claude has scheduled stands in the way of a trim, also for a later daemon, until it is deleted", async () => {
  const { api } = world();
  const chat = await Chat.start(world(), "claude");
  const warnings = async (): Promise<string> => (await api.trim.list(chat.id)).warnings.join();
  await readLargeFile(chat, "large");
  await allowedTurn(chat, SCHEDULE);
  await world().killDaemon();
  await world().startDaemon();
  await chat.until("idle");
  await expect(api.trim.start(chat.id, { all: true })).rejects.toMatchObject({
    code: "needs_consent",
    message: expect.stringContaining("the scheduled prompt `look at the build`"),
  });

  const id = /\b[\da-f]{8}\b/.exec(world().model.requests.at(-1)?.toolResults.at(-1) ?? "")?.[0];
  await allowedTurn(chat, `call:CronDelete {"id":"${id}"}`);
  await waitFor("the warning to go", async () => (await warnings()) === "");
  await chat.close();
});

test.runIf(IS_FULL)("a session with a scheduled prompt is not closed for being idle", async () => {
  const own = await testWorld({ agents: ["claude"] });
  const [scheduled, plain] = await Promise.all([Chat.start(own, "claude"), Chat.start(own, "claude")]);
  await allowedTurn(scheduled, SCHEDULE);
  own.sandbox.writeFile(own.paths.config, JSON.stringify({ closeIdleAfterMinutes: 0.05 }));
  await own.killDaemon();
  await own.startDaemon();
  await plain.until("saved");
  // It has then been idle for as long as it takes to close another one twice.
  await plain.say("once more");
  await plain.until("saved");
  expect(await scheduled.session()).toMatchObject({ state: "idle" });
});
