// How each adapter says that a turn has ended. One session of each agent goes through all the outcomes.
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { localLink } from "../../../src/clients/api/local.ts";
import type { Session } from "../../../src/protocol/session.ts";
import type { Turn } from "../../../src/protocol/turn.ts";
import { ACP_AGENTS, IS_FULL } from "../../support/agents.ts";
import { Chat } from "../../support/chat.ts";
import type { Desk } from "../../support/desk.ts";
import { allAgents } from "../../support/each-agent.ts";
import { FACTS } from "../../support/facts.ts";
import { SUBSCRIBER } from "../../support/homes.ts";
import type { RunResult } from "../../support/sandbox.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { addSteeringHooks, BLOCK_REASON } from "../../support/user-hooks.ts";
import { waitFor } from "../../support/world.ts";

async function turnsOf({ world, id }: Chat): Promise<Turn[]> {
  return (await world.api.turns(id)).turns;
}

/** The turns that `act` brings, once they are over. */
async function turnsFrom(chat: Chat, act: () => Promise<unknown>): Promise<Turn[]> {
  const before = (await turnsOf(chat)).length;
  await act();
  await waitFor("a turn to end", async () => (await turnsOf(chat))[before]?.endedAt);
  await chat.until("idle");
  return (await turnsOf(chat)).slice(before);
}

function sendAndWait({ world, id }: Chat, prompt: string): Promise<RunResult> {
  return world.cli(["send", id, "--wait", prompt]);
}

function streaming(chat: Chat, name: string): Promise<unknown> {
  return chat.item(`the stream of ${name}`, (item) => item.kind === "assistant" && item.text.includes(name));
}

/** Claude Code ignores keys for a moment after it has drawn a dialog. */
function pressUntil(desk: Desk, key: string, isTaken: (screen: string) => boolean): Promise<unknown> {
  return waitFor(`${key} to be taken`, async () => {
    await desk.press(key);
    return waitFor("it", async () => isTaken(await desk.screen()), { timeoutMs: 5000 });
  });
}

allAgents(
  ({ agent, world, start, shared }) => {
    const facts = FACTS[agent];
    const blocksPrompts = facts.hooks ?? facts.promptPlugin;
    beforeAll(() => addSteeringHooks(world().sandbox, agent));

    test.runIf(facts.hooks)(
      "a turn completes with its reply, also when the user's hook makes the agent go on",
      async () => {
        const chat = await shared();
        world().sandbox.writeFile(join(chat.cwd, "go-on"), "Now this:\nsay:second");
        const turns = await turnsFrom(chat, () => chat.send("say:first"));
        expect(turns).toMatchObject([{ outcome: "completed", summary: expect.stringMatching(/^first \w/) }]);
        expect(await chat.texts("user")).toEqual(["say:first"]);
      },
    );

    test("a model error fails the turn, and a refused credential is named", async () => {
      const chat = await shared();
      const failed = await turnsFrom(chat, () => chat.send("fail:400"));
      expect(failed).toMatchObject([{ outcome: "failed", reason: expect.stringContaining("scripted error 400") }]);
      expect(failed[0]?.cause).toBeUndefined();
      expect(await turnsFrom(chat, () => chat.send("fail:401"))).toMatchObject([
        { outcome: "failed", cause: "signed_out" },
      ]);
    });

    test.skipIf(!blocksPrompts)(
      "a prompt that the user's hook blocks is refused, once, with the hook's reason",
      async () => {
        const chat = await shared();
        const turns = await turnsFrom(chat, async () => {
          const blocked = await sendAndWait(chat, "say:forbidden");
          expect(blocked).toMatchObject({ code: 1, stderr: expect.stringContaining(BLOCK_REASON) });
          await chat.say("allowed");
        });
        expect(turns).toMatchObject([{ outcome: "refused", reason: BLOCK_REASON }, { outcome: "completed" }]);
      },
    );

    test("a plan's limit raises one request, the queue waits behind it, and the work goes on once", async () => {
      const chat = await shared();
      const { model, api } = world();
      // At a reset that is days away, each agent that has a menu for limits opens it.
      const resetsAt = Math.floor(Date.now() / 1000) + 3 * 24 * 3600;
      await chat.hold("before the limit");
      await chat.send("say:into the limit");
      const queued = await chat.send("say:behind the limit");
      model.setPlan(agent, [{ minutes: 10_080, usedPercent: 100, resetsAt }]);
      onTestFinished(() => model.setPlan(agent, []));
      model.release("before the limit");

      const request = await chat.request("dialog");
      expect(request.options.map(({ id }) => id).join()).toMatch(/^wait,(move:[^,]+,)*stop$/);
      const { lastTurn, limitWait } = await chat.until("idle");
      expect(lastTurn).toMatchObject({ outcome: "limited", reason: expect.stringMatching(/limit|quota/) });
      expect(lastTurn?.resetsAt).toBe(facts.limit.hasReset ? resetsAt * 1000 : undefined);
      expect(limitWait).toMatchObject(facts.limit.hasReset ? { until: resetsAt * 1000 } : { isRetry: true });
      await chat.message(queued, "queued", "limit");
      await api.answer(request.id, { option: "wait" });
      expect(await chat.requests()).toEqual([]);

      model.setPlan(agent, []);
      await api.release(chat.id);
      await chat.replied("behind the limit");
      const heard = chat.modelSaw("say:behind the limit")?.join("\n") ?? "";
      expect(heard.match(/say:\w+ the limit/g)).toEqual(["say:into the limit", "say:behind the limit"]);
      expect((await chat.session()).limitWait).toBeUndefined();
    });

    test("a denial is the cause of the end where it stops the agent", async () => {
      const chat = await shared();
      const turns = await turnsFrom(chat, async () => {
        await chat.send("run:touch denied");
        await world().api.answer((await chat.request("approval")).id, { option: "deny" });
      });
      expect(turns).toMatchObject([
        facts.stopsOnDenial ? { outcome: "interrupted", cause: "denied" } : { outcome: "completed" },
      ]);
    });

    test("an interrupt fails a command that waits, and the cut reply stays, also after a restart", async () => {
      const chat = await shared();
      for (const [name, args] of [
        ["sent", ["send", chat.id, "--wait"]],
        ["resumed", ["run", "--resume", chat.id]],
      ] as const) {
        const waiting = world().cli([...args, "--json", `hold:${name}`]);
        await streaming(chat, `holding ${name}`);
        await world().api.interrupt(chat.id);
        expect(await waiting).toMatchObject({ code: 1, stdout: expect.stringContaining('"outcome": "interrupted"') });
      }
      await chat.say("after the cuts");
      const cuts = async (): Promise<string[]> =>
        (await chat.items()).flatMap((item) => (item.kind === "assistant" && item.interrupted ? item.text.trim() : []));
      expect(await cuts()).toEqual(["holding sent", "holding resumed"]);

      // This turn ends while no daemon hears of it.
      const turns = await turnsFrom(chat, async () => {
        await chat.hold("unheard");
        await world().killDaemon();
        world().model.release("unheard");
        await world().startDaemon();
      });
      expect(turns).toMatchObject([{ outcome: "completed", summary: "holding unheard released unheard" }]);
      expect(await cuts()).toEqual(["holding sent", "holding resumed"]);
    });

    test.runIf(facts.hasBackgroundSubagents)(
      "a turn ends with its reply while its subagent works, and the session is busy to the end of both",
      async () => {
        const chat = await shared();
        expect(await sendAndWait(chat, "sub:hold:background")).toMatchObject({ code: 0, stdout: "done\n" });
        const { state, lastTurn } = await chat.session();
        expect([state, lastTurn?.outcome]).toEqual(["busy", "completed"]);
        const link = await localLink(world().paths);
        const seen = (): Session | undefined => link.view.sessions[chat.id];
        const idleAfter = new Set<string | undefined>();
        await waitFor("the link", seen);
        link.subscribe(() => seen()?.state === "idle" && idleAfter.add(seen()?.lastTurn?.id));
        const turns = await turnsFrom(chat, async () => world().model.release("background"));
        await waitFor("the news", () => idleAfter.size > 0).finally(() => link.close());
        expect(turns).toMatchObject([{ outcome: "completed" }]);
        expect([...idleAfter]).toEqual([turns[0]?.id]);
      },
    );

    test.runIf(facts.refusedCall)("a call that the agent's own policy refuses is a failed row", async () => {
      const chat = await shared();
      const { permissionMode } = await chat.session();
      await world().api.configure(chat.id, { permissionMode: "yolo" });
      await turnsFrom(chat, () => chat.send(facts.refusedCall!));
      expect(await chat.tool("touch refused")).toMatchObject({
        status: "failed",
        output: expect.stringContaining("policy"),
      });
      await world().api.configure(chat.id, { permissionMode });
    });

    test.runIf(facts.hasOurPlanCommand)("/plan TEXT sends the text in plan mode", async () => {
      const chat = await shared();
      const { permissionMode } = await chat.session();
      expect(await sendAndWait(chat, "/plan say:planned")).toMatchObject({ code: 0, stdout: "planned\n" });
      expect(await chat.session()).toMatchObject({ permissionMode: "plan" });
      await world().api.configure(chat.id, { permissionMode });
    });

    test.skipIf(facts.hasNoUi)(
      "at the desk, a stop before any reply interrupts, and a rewind drops its turn at once",
      async () => {
        const chat = await shared();
        const desk = await chat.desk();
        const stopped = await turnsFrom(chat, async () => {
          await chat.send("mute:never");
          await waitFor("the model call", () => chat.modelSaw("mute:never"));
          await desk.stopTurn(facts.stopKeys);
        });
        expect(stopped.map(({ outcome, reason }) => [outcome, reason])).toEqual([["interrupted", undefined]]);
        await chat.say("kept");
        await chat.say("dropped");
        for (const { line, key, shows } of facts.rewind ?? []) {
          if (line) await desk.submit(line);
          if (key) await pressUntil(desk, key, (screen) => shows.test(screen));
          await desk.waitFor(shows);
        }
        // The daemon sees what a person has had the time to read.
        if (facts.rewindDialog) await chat.request("dialog", facts.rewindDialog);
        if (facts.rewindsBy) await desk.submit(facts.rewindsBy);
        else await pressUntil(desk, "Enter", (screen) => !facts.rewind!.at(-1)!.shows.test(screen));
        await waitFor("the turn to go", async () => (await chat.texts("user")).at(-1) === "say:kept");
        if (facts.rewindDialog) {
          await world().killDaemon();
          await world().startDaemon();
          await chat.until("idle");
          expect((await chat.texts("user")).at(-1)).toBe("say:kept");
        }
        await desk.waitFor(/^ ?[❯›>]\ssay:dropped\s*\n[─▀\n]|say:dropped *\n.*\n.* · .*\n.*▀/m);
        await desk.press("C-c");
        expect(await turnsFrom(chat, () => chat.send("say:anew"))).toMatchObject([{ outcome: "completed" }]);
        expect((await chat.texts("assistant")).slice(-2)).toEqual(["kept", "anew"]);
        await desk.close();
      },
    );

    test.skipIf(facts.hasNoUi)("a `!` command at the desk leaves a failure's question open", async () => {
      const chat = await shared();
      await chat.hold("before the shell");
      await chat.send("fail:400");
      await chat.send("say:behind the failure");
      world().model.release("before the shell");
      const { id } = await chat.request("dialog", "Skip it");
      const desk = await chat.desk();
      await desk.type("!");
      await desk.submit("echo by-$((1 + 1))");
      await chat.item("its output", (item) => item.kind === "tool" && item.output?.includes("by-2") === true);
      if (facts.staysInShellMode) await pressUntil(desk, "Escape", (screen) => !/shell mode/i.test(screen));
      await desk.close();
      await chat.request("dialog", "Skip it");
      expect((await chat.session()).lastTurn).toMatchObject({ outcome: "failed" });
      await world().api.answer(id, { option: "continue" });
      // Claude Code gives the output to the model. That call fails too, and is asked about if it ends after our answer.
      await waitFor("the queue to go on", async () => {
        for (const again of await chat.requests())
          if (again.id !== id) await world().api.answer(again.id, { option: "continue" });
        return (await chat.texts("assistant")).includes("behind the failure");
      });
      await chat.replied("behind the failure");
    });

    test("a command is no turn, and /quit ends the session as the user asked", async () => {
      const chat = await shared();
      const turns = await turnsFrom(chat, async () => {
        await chat.send(facts.compact!);
        await chat.say("after the summary");
      });
      expect(turns).toMatchObject([{ outcome: "completed", summary: "after the summary" }]);
      const quit = await chat.send("/quit");
      expect(await chat.until("saved")).toMatchObject({ exit: { code: 0 }, lastTurn: turns[0] });
      await chat.message(quit, "delivered");
    });

    test.skipIf(facts.neverAsksTrust)("declining to trust a folder ends the session as the user asked", async () => {
      const cwd = await world().project("declined", { trusted: false });
      if (facts.asksTrustFor) world().sandbox.writeFile(join(cwd, facts.asksTrustFor), "{}");
      const chat = await Chat.launch(world(), agent, { cwd });
      const { id, options } = await chat.request("dialog", "rust");
      const option = options.find(({ label }) => facts.distrust?.test(label));
      if (facts.distrust) await world().api.answer(id, { option: option!.id });
      else await world().api.pressKeys(chat.id, { keys: ["Escape"] });
      expect(await chat.until("saved")).toMatchObject({ exit: { code: 0 } });
    });

    test.runIf(IS_FULL)("/exit ends the session as the user asked", async () => {
      const chat = await start();
      const exit = await chat.send("/exit");
      expect(await chat.until("saved")).toMatchObject({ exit: { code: 0 } });
      await chat.message(exit, "delivered");
    });

    test.runIf(IS_FULL)("a headless run says that it was refused, or reached a limit", async () => {
      const cwd = await world().project();
      const run = (prompt: string): Promise<RunResult> =>
        world().cli(["run", "--adapter", agent, "--json", prompt], { cwd });
      for (const [prompt, outcome] of [
        ...(blocksPrompts ? [["say:forbidden", "refused"] as const] : []),
        [`limit:${Math.floor(Date.now() / 1000) + 7200}`, "limited"],
      ] as const)
        expect(await run(prompt)).toMatchObject({
          code: 1,
          stdout: expect.stringContaining(`"outcome": "${outcome}"`),
        });
    });

    test.runIf(IS_FULL && facts.retriesForever)(
      "a 429 that is retried is named as the trouble, with no gaps",
      async () => {
        const chat = await start();
        await chat.send("fail:429");
        await chat.sessionWhere("the first retry", ({ trouble }) => trouble);
        const troubles = new Set<string | undefined>();
        await chat.sessionWhere("the fifth attempt", ({ trouble }) => troubles.add(trouble) && trouble?.includes("5/"));
        expect([...troubles].filter((trouble) => !trouble?.includes("rate limit"))).toEqual([]);
      },
    );
  },
  { also: ["opencode", ...ACP_AGENTS], env: SUBSCRIBER },
);

// These are slow, and alike for every agent.
describe.runIf(IS_FULL)("send --wait", () => {
  const world = sharedWorld({ agents: ["claude"] });

  test("gives the reply after 1,010 tool calls", async () => {
    const chat = await Chat.start(world(), "claude");
    const waited = await sendAndWait(chat, 'calls:1010 Read {"file_path":"README.md"}');
    expect(waited).toMatchObject({ code: 0, stdout: "done\n" });
    expect(world().model.requests.at(-1)?.toolResults).toHaveLength(1010);
    await chat.close();
  });

  test.each(["daemon", "command"])("gives the reply after the %s was suspended for a minute", async (who) => {
    const chat = await Chat.start(world(), "claude");
    const command = world().sandbox.spawn([...world().codetap, "send", chat.id, "--wait", `hold:${who}`], "pipe");
    const result = Promise.all([text(command.stdout!), once(command, "exit")]);
    await streaming(chat, `holding ${who}`);
    const pid = who === "daemon" ? (await world().api.daemon()).pid : command.pid!;
    process.kill(pid, "SIGSTOP");
    world().model.release(who);
    // The time itself is what is tested: it is longer than the command waits for a daemon that has gone.
    await sleep(63_000);
    process.kill(pid, "SIGCONT");
    expect(await result).toEqual([`holding ${who}\n\nreleased ${who}\n`, [0, null]]);
    await chat.close();
  });
});
