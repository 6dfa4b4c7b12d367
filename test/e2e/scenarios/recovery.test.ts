import { readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { logPath } from "../../../src/agents/acp/relay/wire.ts";
import { listFolder, readText } from "../../../src/platform/files.ts";
import { isAlive, listProcesses } from "../../../src/platform/processes.ts";
import { signalProcess } from "../../../src/platform/programs.ts";
import { Database } from "../../../src/platform/sqlite/database.ts";
import { ACP_AGENTS, EXTRA_IDS, IS_FULL } from "../../support/agents.ts";
import { Chat } from "../../support/chat.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { FACTS } from "../../support/facts.ts";
import { waitFor } from "../../support/world.ts";

eachAgent(
  ({ agent, world, start }) => {
    // The space closes the list of completions.
    const typed = (command: string): string => (FACTS[agent].needsCompletion ? command : `${command} `);
    const timesSent = (prompt: string): number => {
      return world().model.requests.filter(
        ({ prompts, toolResults }) => prompts.at(-1)?.trim() === prompt && toolResults.length === 0,
      ).length;
    };
    const onScreen = (text: string | RegExp) => {
      return waitFor(`a pane to show ${text}`, async () => (await world().tmux.screens()).join("\n").match(text));
    };

    const inRelayLog = (text: string) => {
      const { launches } = world().paths;
      const logs = (): string[] => listFolder(launches).flatMap((id) => readText(logPath(join(launches, id))) ?? []);
      return waitFor(`a relay to log ${text}`, () => logs().some((log) => log.includes(text)));
    };

    test("restart: after kill -9 the same agents go on, with their turn, their approval and their queue", async () => {
      const [turn, asking, queue] = await Promise.all([start(), start(), start()]);
      await Promise.all([turn.hold("turn"), queue.hold("queue"), asking.send("run:touch after-restart")]);
      const request = await asking.request("approval");
      await queue.send("say:queued one");
      await queue.send("say:queued two");
      const pids = async () =>
        (await Promise.all([turn, asking, queue].map((chat) => chat.session()))).map(({ pid }) => pid);
      const before = await pids();

      await world().killDaemon();
      world().model.release("turn");
      if (FACTS[agent].hasNoUi) await inRelayLog("released turn");
      else await onScreen("released turn");
      expect((await world().tmux.screens()).join()).not.toMatch(/hook.*(error|fail)|ECONNREFUSED|curl/i);
      await world().startDaemon();

      expect(await pids()).toEqual(before);
      await turn.replied("released turn");
      expect(await asking.request("approval")).toEqual(request);
      await world().api.answer(request.id, { option: "allow" });
      await waitFor("the command to run", () => asking.has("after-restart"));
      expect((await queue.until("busy")).state).toBe("busy");
      world().model.release("queue");
      await queue.replied("queued two");
      expect(await queue.texts("user")).toEqual(["hold:queue", "say:queued one", "say:queued two"]);
      expect([timesSent("say:queued one"), timesSent("say:queued two")]).toEqual([1, 1]);
    });

    test.skipIf(FACTS[agent].hasNoUi)(
      "an agent that is drawing goes on when the daemon is killed with output unread",
      async () => {
        const chat = await start();
        await chat.send("slow:120");
        await chat.item("the stream", (item) => item.kind === "assistant");
        process.kill((await world().api.daemon()).pid, "SIGSTOP");
        // Enough output to fill the pipe that the stopped daemon no longer reads.
        const tty = (await world().tmux.run(["display-message", "-p", "#{pane_tty}"])).trim();
        await world()
          .sandbox.run(["sh", "-c", 'head -c 3000000 /dev/zero | tr "\\0" "\\r" > "$0"', tty], { timeoutMs: 1500 })
          .catch(() => undefined);
        await world().killDaemon();
        await onScreen("w120");
        await world().startDaemon();
        await chat.replied("w120");
      },
    );

    test.skipIf(FACTS[agent].hasNoUi)(
      "what the desk does while the daemon is stopped is found: a new conversation, an answer, a new request",
      async () => {
        const chat = await start();
        await chat.say("before the stop");
        const { conversationId } = await chat.session();
        const desk = await chat.desk();
        expect((await world().cli(["stop"])).code).toBe(0);
        await desk.submit(typed("/clear"));
        await waitFor("the screen to clear", async () => !(await desk.screen()).includes("before the stop"));
        await desk.submit("run:touch by-desk");
        await desk.approve();
        await waitFor("the command to run", () => chat.has("by-desk"));
        await desk.waitFor(/([●•✦]|^ +) done/m);
        await desk.submit("run:touch by-phone");
        await desk.waitFor(/1\. Yes|Allow once/);
        await world().startDaemon();

        const request = await chat.request("approval", "touch by-phone");
        expect(await chat.requests()).toHaveLength(1);
        expect((await chat.session()).conversationId).not.toBe(conversationId);
        await world().api.answer(request.id, { option: "allow" });
        await waitFor("the command to run", () => chat.has("by-phone"));
        expect(await chat.texts("user")).toEqual(expect.arrayContaining(["run:touch by-desk", "run:touch by-phone"]));
        await desk.close();
      },
    );

    test("a subagent's approval and a first prompt outlast the daemon too", async () => {
      const chat = await start();
      await chat.send("sub:run:touch child-after-restart");
      await chat.request("approval", "child-after-restart");
      const starting = await Chat.launch(world(), agent, { prompt: "say:held through a restart" });
      await world().killDaemon();
      await world().startDaemon();
      await world().api.answer((await chat.request("approval", "child-after-restart")).id, { option: "allow" });
      await waitFor("the command to run", () => chat.has("child-after-restart"));
      await starting.replied("held through a restart");
      expect(timesSent("say:held through a restart")).toBe(1);
    });

    test("a killed agent says why, drops its request, keeps its queue, and can be resumed", async () => {
      const chat = await start();
      await chat.say("before the crash");
      await chat.send("run:touch never");
      const request = await chat.request("approval");
      const queued = await chat.send("say:kept");
      process.kill(-(await chat.session()).pid!, "SIGKILL");
      expect((await chat.until("saved")).exit).toEqual({ code: null, reason: expect.stringMatching(/killed/) });
      await expect(world().api.answer(request.id, { option: "allow" })).rejects.toMatchObject({
        code: "already_answered",
      });
      await chat.message(queued, "queued", "waits for you");

      await world().api.sendNow(chat.id, queued.id);
      await chat.replied("kept");
      expect(chat.modelSaw("say:kept")?.[0]).toBe("say:before the crash");
      expect([(await chat.session()).exit, chat.has("never")]).toEqual([undefined, false]);
      expect((await chat.items()).filter((item) => item.kind === "tool" && item.status === "running")).toEqual([]);
    });

    test("quitting at the desk ends the session", async () => {
      const chat = await start();
      await chat.say("goodbye");
      const { pid } = await chat.session();
      const desk = await chat.desk();
      await desk.submit(typed(FACTS[agent].quit!));
      expect((await chat.until("saved")).exit?.code).toBe(0);
      expect(await desk.exitCode()).toBe(0);
      expect(isAlive(pid!)).toBe(false);
    });

    test.runIf(IS_FULL)(
      "a message that was stored as sent, but never handed over, goes once and in its place",
      async () => {
        const chat = await start();
        await chat.hold("missed");
        const missed = await chat.send("say:missed one");
        await chat.send("say:missed two");
        const desk = ["claude", "gemini"].includes(agent) ? await chat.desk() : undefined;
        await world().killDaemon("SIGTERM");
        world().model.release("missed");
        if (FACTS[agent].hasNoUi) await inRelayLog("released missed");
        else await onScreen("released missed");
        // This is what a daemon leaves that dies just before its Enter, or its call.
        await desk?.type("say:missed one ");
        const db = new Database(world().paths.database);
        db.run("UPDATE messages SET state = 'sent', tried_at = ? WHERE id = ?", Date.now(), missed.id);
        db.close();
        await world().startDaemon();

        await chat.replied("missed two");
        await chat.message(missed, "delivered");
        expect(await chat.texts("user")).toEqual(["hold:missed", "say:missed one", "say:missed two"]);
        expect(timesSent("say:missed one")).toBe(1);
        await desk?.close();
      },
    );

    test("reboot: with tmux gone, a session can be resumed, and its queue is kept and not sent unasked", async () => {
      const chat = await start();
      await chat.say("before the reboot");
      await chat.hold("reboot");
      const queued = await chat.send("say:not unasked");
      const { pid } = await chat.session();
      await world().killDaemon();
      await world().tmux.kill();
      signalProcess(-pid!, "SIGKILL");
      await world().startDaemon();

      expect(await chat.session()).toMatchObject({
        state: "saved",
        exit: { reason: expect.stringContaining("reboot") },
      });
      await world().api.resume({ sessionId: chat.id });
      await chat.say("after the reboot");
      await chat.message(queued, "queued", "waits for you");
      expect(timesSent("say:not unasked")).toBe(0);
      await world().api.sendNow(chat.id, queued.id);
      await chat.replied("not unasked");
    });

    test.skipIf(FACTS[agent].hasNoUi)(
      "repeated and late hooks, and those of an earlier launch, change nothing",
      async () => {
        const launchFile = (name: string): string => {
          const launches = join(world().codetapHome, "launches");
          return join(launches, readdirSync(launches)[0]!, name);
        };
        const chat = await start();
        await chat.say("first life");
        const [oldToken, old] = [readFileSync(launchFile("token"), "utf8"), await chat.session()];
        await chat.close();
        await chat.send("/clear");
        await chat.sessionWhere("the new conversation", ({ conversationId }) => conversationId !== old.conversationId);
        await chat.say("second life");
        const look = async () => [
          (await chat.session()).conversationId,
          (await chat.session()).state,
          await chat.items(),
          await chat.requests(),
        ];
        const before = await look();

        const late = {
          session_id: old.conversationId,
          transcript_path: "/nowhere.jsonl",
          cwd: chat.cwd,
          timestamp: new Date(old.lastModified).toISOString(),
        };
        const body = JSON.stringify({
          ...late,
          prompt: "say:first life",
          message_id: "m",
          delta: "late words",
          source: "startup",
        });
        const post = (name: string, token: string) =>
          fetch(`${world().url}/api/hooks/${name}`, {
            method: "POST",
            body,
            headers: { authorization: `Bearer ${token}` },
          });
        for (const name of [
          "SessionStart",
          "UserPromptSubmit",
          "MessageDisplay",
          "BeforeAgent",
          "AfterAgent",
          "SessionStart",
          "FromTheFuture",
        ]) {
          expect((await post(name, readFileSync(launchFile("token"), "utf8"))).status).toBe(200);
          expect((await post(name, oldToken)).status).toBe(401);
        }
        expect(await look()).toEqual(before);
      },
    );

    // Its twenty launches have not been tried with an extra agent that has a UI.
    test.runIf(IS_FULL && (!EXTRA_IDS.includes(agent) || FACTS[agent].hasNoUi))(
      "close-mid-stream: closing a streaming session 20 times harms no other, and leaves nothing",
      async () => {
        const other = await start();
        await other.hold("bystander");
        const { pid: daemon } = await world().api.daemon();
        const earlier = (await listProcesses()).map(({ pid }) => pid);
        const held = async () => ({
          // The indexer comes and goes with the agents' writing.
          processes: (await listProcesses())
            .filter(({ pid, command }) => !earlier.includes(pid) && !command.includes("indexer"))
            .flatMap(({ parent, pid, command }) => (parent === daemon || readCwd(pid)?.startsWith(cwd) ? command : [])),
          panes: (await world().tmux.screens()).length,
          launches: readdirSync(join(world().codetapHome, "launches")).length,
          watches: watchCount(daemon, world().home),
        });
        const cwd = await world().project();
        const before = { ...(await held()), processes: [] };
        for (let round = 0; round < 10; round++) {
          const closeOne = async (): Promise<void> => {
            const chat = await Chat.launch(world(), agent, { cwd, prompt: "slow:2000" });
            await chat.item("the stream", (item) => item.kind === "assistant");
            await chat.close();
          };
          await Promise.all([closeOne(), closeOne()]);
          // History now watches the folder in which the agent keeps this project's conversations.
          if (round === 0)
            before.watches = await world()
              .api.history("listed")
              .then(() => watchCount(daemon, world().home));
        }
        await expect.poll(held, { timeout: 30_000 }).toEqual(before);
        world().model.release("bystander");
        await other.replied("released bystander");
        expect(readFileSync(join(world().codetapHome, "daemon.log"), "utf8")).not.toContain('"level":50');
      },
      400_000,
    );
  },
  { also: ["opencode", ...ACP_AGENTS] },
);

// Both see nothing where there is no /proc.
function readCwd(pid: number): string | undefined {
  try {
    return readlinkSync(`/proc/${pid}/cwd`);
  } catch {
    return undefined;
  }
}

/** History keeps a watch on each of the newest conversations, up to a limit, so those do not count. */
function watchCount(pid: number, home: string): number {
  const conversations = readdirSync(home, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".jsonl"))
    .map((name) => statSync(join(home, name), { throwIfNoEntry: false })?.ino.toString(16));
  const infos = listFolder(`/proc/${pid}/fdinfo`).map((fd) => readText(`/proc/${pid}/fdinfo/${fd}`) ?? "");
  const watched = [...infos.join("").matchAll(/inotify wd:\S+ ino:(\S+)/g)];
  return watched.filter(([, inode]) => !conversations.includes(inode)).length;
}
