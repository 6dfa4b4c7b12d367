// What counts as seen at the desk, and what the real agents' files say of order and of scripted runs.
import { expect, test } from "vitest";
import { removeDatabase } from "../../../src/platform/sqlite/database.ts";
import { json } from "../../support/commands.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { FACTS } from "../../support/facts.ts";
import { waitFor } from "../../support/world.ts";

const FOCUS = { in: "\x1b[I", out: "\x1b[O" };

eachAgent(({ agent, world, start }) => {
  test("a desk reads a turn when someone is there, and not by being attached", async () => {
    const chat = await start();
    const isRead = (): Promise<unknown> => chat.sessionWhere("it to be read", ({ unread }) => !unread);
    const sayUnseen = async (word: string): Promise<void> => {
      await chat.say(word);
      expect(await chat.session()).toMatchObject({ unread: true, lastTurn: { firstLine: word } });
    };
    await sayUnseen("before");
    const desk = await chat.desk();
    await isRead();
    // tmux counts in seconds, and takes what happens in the first two for the attaching.
    const attachedAt = Date.now();
    await waitFor("the attaching to be over", () => Date.now() > attachedAt + 2000);
    await sayUnseen("away");
    await desk.press("End");
    await isRead();
    await desk.submit("say:typed");
    await chat.replied("typed");
    expect((await chat.session()).unread).toBe(false);

    await desk.type(FOCUS.out);
    await sayUnseen("elsewhere");
    await desk.type(FOCUS.in);
    await isRead();
    await desk.type(FOCUS.out);
    await sayUnseen("leaving");
    await desk.press("C-\\");
    await desk.exitCode();
    expect((await chat.session()).unread).toBe(false);
  });

  test("a run is scripted until it is resumed, and a resume and a quit do not move it", async () => {
    const cwd = await world().project();
    const { sessionId } = await json<{ sessionId: string }>(world(), ["run", "--adapter", agent, "say:ran"], { cwd });
    await world().api.history("indexed");
    const ran = await world().api.session(sessionId);
    expect(ran).toMatchObject({ scripted: true, unread: false, lastTurn: { firstLine: "ran" } });

    await world().api.send(sessionId, { id: "quit", text: FACTS[agent].quit });
    await waitFor("the quit", async () => (await world().api.session(sessionId)).exit);
    await world().api.history("indexed");
    const { lastModified, scripted, unread } = await world().api.session(sessionId);
    expect([lastModified, scripted, unread]).toEqual([ran.lastModified, undefined, false]);
  });

  if (!FACTS[agent].marksRuns) return;
  test("the agent's own file tells a run from a session, also one that CodeTap did not start", async () => {
    const chat = await start();
    await chat.say("mine");
    await chat.close();
    await json(world(), ["run", "--adapter", agent, "say:ran"], { cwd: chat.cwd });
    await world().killDaemon("SIGTERM");
    for (const path of [world().paths.database, world().paths.spare]) removeDatabase(path);
    await world().startDaemon();
    await world().api.history("indexed");
    const { sessions } = await world().api.sessions({ cwd: chat.cwd });
    expect(sessions.map(({ firstPrompt, scripted }) => [firstPrompt, scripted])).toEqual([
      ["say:ran", true],
      ["say:mine", undefined],
    ]);
  });
});
