// A plan's limit and its reset on the real CLIs. These mostly wait for the clock, so each has a world and they overlap.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test, type TestContext } from "vitest";
import { Chat } from "../../support/chat.ts";
import { FACTS } from "../../support/facts.ts";
import { SUBSCRIBER } from "../../support/homes.ts";
import { Job } from "../../support/tasks.ts";
import { type AgentId, AGENTS, waitFor, World } from "../../support/world.ts";

/** Claude Code goes on up to two minutes after the reset. */
const RESET = { timeoutMs: 240_000 };
const GO_ON = /A usage limit stopped you|usage limit has reset/;
const CONTINUING = "Continuing automatically";

async function worldOf(agent: AgentId, { onTestFinished, task }: TestContext): Promise<World> {
  const world = await World.create({ agents: [agent], env: SUBSCRIBER });
  onTestFinished(async () => {
    if (task.result?.state === "fail") console.log(await world.diagnose());
    await world.dispose();
  });
  return world;
}

function useUp({ model }: World, agent: AgentId, seconds: number): void {
  model.setPlan(agent, [{ minutes: 300, usedPercent: 100, resetsAt: Math.floor(Date.now() / 1000) + seconds }]);
}

function waiting(chat: Chat): Promise<unknown> {
  return chat.sessionWhere("the wait", ({ limitWait, state }) => limitWait && state === "idle");
}

/** All that the user's side has said, as the model has it by the last message. */
async function heardBy(chat: Chat, last: string): Promise<string[]> {
  const prompts = await waitFor(last, () => chat.modelSaw(last), RESET);
  await chat.replied(last.slice("say:".length));
  return prompts.map((prompt) => (GO_ON.test(prompt) ? "go on" : prompt));
}

async function screenOf({ tmux }: World): Promise<string> {
  return (await tmux.screens()).join("\n");
}

describe.concurrent.each(AGENTS)("$displayName", { timeout: 400_000 }, ({ id: agent }) => {
  const { goesOn } = FACTS[agent].limit;

  test("a limit in the middle of work, kill -9, the reset, and every message once and in order", async (context) => {
    const { expect } = context;
    const world = await worldOf(agent, context);
    const chat = await Chat.start(world, agent);
    const work = "run:echo ran >> ran";
    await chat.send(work);
    const approval = await chat.request("approval");
    for (const text of ["say:second", "say:third"]) await chat.send(text);
    useUp(world, agent, 40);
    await world.api.answer(approval.id, { option: "allow" });
    await waiting(chat);
    const request = await chat.request("dialog", "limit was reached");

    await world.killDaemon();
    await world.startDaemon();
    expect(await chat.requests()).toEqual([request]);
    expect(await heardBy(chat, "say:third")).toEqual([work, "go on", "say:second", "say:third"]);
    const calls = world.model.requests.map(({ prompts }) => prompts.at(-1) ?? "");
    expect(calls.filter((prompt) => GO_ON.test(prompt)).map((prompt) => prompt.startsWith("[CodeTap]"))).toEqual([
      !goesOn,
    ]);
    expect(readFileSync(join(chat.cwd, "ran"), "utf8")).toBe("ran\n");
    const { turns } = await world.api.turns(chat.id);
    expect(turns.map(({ outcome }) => outcome)).toEqual(["limited", "completed", "completed", "completed"]);
    expect([await chat.requests(), (await chat.session()).limitWait]).toEqual([[], undefined]);
  });

  test("a first prompt that the model never saw reaches it once, though the agent was closed", async (context) => {
    const world = await worldOf(agent, context);
    useUp(world, agent, 3600);
    const chat = await Chat.launch(world, agent, { prompt: "say:first" });
    await chat.send("say:second");
    await waiting(chat);
    await chat.close();
    world.model.setPlan(agent, []);
    await world.api.release(chat.id);
    const heard = (await heardBy(chat, "say:second")).join("\n");
    context.expect(heard.match(/say:\w+/g)).toEqual(["say:first", "say:second"]);
  });

  test.runIf(goesOn)(
    "its own timer is cancelled by Stop, under a draft, and for a task; Escape ends the wait",
    async (context) => {
      const { expect } = context;
      const world = await worldOf(agent, context);
      const armed = async (): Promise<Chat> => {
        const chat = await Chat.launch(world, agent, { prompt: "say:first" });
        await waiting(chat);
        await waitFor("its timer", async () => (await screenOf(world)).includes(CONTINUING));
        return chat;
      };
      useUp(world, agent, 3600);
      const stopped = await armed();
      await world.api.pressKeys(stopped.id, { text: "my draft" });
      await waitFor("the draft", async () => (await screenOf(world)).includes("my draft"));
      await world.api.answer((await stopped.request("dialog")).id, { option: "stop" });
      await waitFor("the draft to be back", async () => (await screenOf(world)).includes("my draft"));
      expect([await screenOf(world), (await stopped.session()).limitWait]).toEqual([
        expect.not.stringContaining(CONTINUING),
        undefined,
      ]);
      await stopped.close();

      const escaped = await armed();
      await world.api.pressKeys(escaped.id, { keys: ["Escape"] });
      await escaped.sessionWhere("the end of the wait", ({ limitWait }) => !limitWait);
      await escaped.close();

      const job = await Job.create(world, { adapter: agent, brief: "Work", checks: ["true"] });
      await job.where("the pause", ({ reason }) => reason?.includes("limit was reached"));
      await waitFor("the cancel", async () => (await screenOf(world)).includes("Automatic continue cancelled"));
      expect(await job.get()).toMatchObject({ state: "queued" });
      world.model.setPlan(agent, []);
      await world.api.release(job.id);
      expect(await job.until("ready")).toMatchObject({ checks: { passed: 1 } });
    },
  );
});
