// Servers and shells, as real processes beside a scripted agent.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { Servers } from "../../src/features/previews/servers.ts";
import { Shells } from "../../src/features/shells/shells.ts";
import { defaultConfig } from "../../src/platform/config.ts";
import { SESSION_VARIABLE } from "../../src/platform/home.ts";
import { Tmux } from "../../src/platform/tmux/tmux.ts";
import { freePort, isFree } from "../support/ports.ts";
import { ABLE } from "./support/adapters.ts";
import { Rig } from "./support/rig.ts";
import { ServedRig } from "./support/served.ts";

/** Any input makes it close its port. */
async function serverOf(sessionId: string, port: number): Promise<ChildProcessWithoutNullStreams> {
  const script = `const server = net.createServer().listen(${port}, "127.0.0.1", () => console.log("open"));
    process.stdin.on("data", () => server.close(() => console.log("closed")));`;
  const child = spawn(process.execPath, ["-e", script], { detached: true, env: { [SESSION_VARIABLE]: sessionId } });
  onTestFinished(() => void child.kill());
  await once(child.stdout, "data");
  return child;
}

test("a port that a session's process has left is no longer the session's, though the process lives", async () => {
  const rig = await Rig.create();
  const [chat, port, servers] = [await rig.start(), await freePort(), new Servers(rig.core)];
  const child = await serverOf(chat.id, port);
  expect(await servers.hostOf(chat.id, port, false)).toBe("127.0.0.1");

  child.stdin.write("close");
  await once(child.stdout, "data");
  const stranger = createServer();
  onTestFinished(() => void stranger.close());
  await once(stranger.listen(port, "127.0.0.1"), "listening");
  await rig.clock.pass(1000);
  await expect(servers.hostOf(chat.id, port, false)).rejects.toThrow("None of this session's");
});

test("a worktree takes the servers of every session in it along, be it a fork's or a task's", async () => {
  const rig = await ServedRig.create({ config: { checkpoints: defaultConfig().checkpoints }, files: { a: "a\n" } });
  const chat = await rig.start({ adapter: ABLE });
  await chat.say("hello");
  const { sessionId: fork } = await rig.api.forks.start(chat.id, { worktree: true });
  const task = await rig.task("hello");
  await task.reachTask("ready");
  const guest = await rig.start({ cwd: task.task.worktree });
  const removals = [
    [fork, () => rig.api.forks.removeWorktree(fork)],
    [guest.id, () => rig.api.tasks.remove(task.id)],
  ] as const;
  for (const [sessionId, remove] of removals) {
    const port = await freePort();
    await serverOf(sessionId, port);
    await remove();
    expect(await isFree(port)).toBe(true);
  }
});

test("the idle shell of a closed session outlasts a daemon's start, and goes once it has been left alone", async () => {
  const rig = await Rig.create();
  const chat = await rig.start({ env: { ...rig.project.env, SHELL: "/bin/sh" } });
  const tmux = await Tmux.find(rig.core.home, { PATH: process.env.PATH ?? "", HOME: rig.project.home });
  const shells = new Shells(rig.core, tmux);
  onTestFinished(() => shells.closeAll().then(() => tmux.stopIfEmpty()));
  await shells.open(chat.id);
  await chat.say("something to save");
  await rig.settle(rig.core.sessions.close(chat.id));
  const afterPruning = (): Promise<string[]> => shells.prune().then(() => tmux.sessionNames());
  expect(await afterPruning()).toHaveLength(1);
  await shells.open(chat.id);
  expect(await afterPruning()).toHaveLength(1);
  expect(await afterPruning()).toEqual([]);
});

test("the app answers a browser that has gathered many previews' cookies", async () => {
  const rig = await ServedRig.create();
  const cookie = Array.from({ length: 10 }, (_, index) => `login-${index}=${"x".repeat(4000)}`).join("; ");
  expect((await fetch(`${rig.url}/api/requests`, { headers: { cookie } })).status).toBe(401);
});
