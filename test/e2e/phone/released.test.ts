// The first release, built from this repository's history, is replaced in the middle of its work.
import { execFile } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { AGENTS, IS_FULL } from "../../support/agents.ts";
import { Chat } from "../../support/chat.ts";
import { expectTexts } from "../../support/phone.ts";
import { sharedPhones } from "../../support/phones.ts";
import { REPOSITORY } from "../../support/programs.ts";
import { testWorld } from "../../support/test-world.ts";
import { waitFor } from "../../support/wait.ts";

const RELEASE = "919c102";
const run = promisify(execFile);
const phones = sharedPhones();

test.runIf(IS_FULL)(
  "the database, the live agents, a run, the tasks and a paired phone of 0.1.0 carry on after an upgrade",
  async () => {
    const dist = await buildRelease();
    const world = await testWorld({ bin: join(dist, "codetap.js") });
    const { api } = world;
    const taskState = async (id: string, state: string) =>
      waitFor(`a task to be ${state}`, async () => (await api.tasks.get(id)).state === state);
    const task = async (brief: string) =>
      (await api.tasks.create({ cwd: await world.project(), adapter: "claude", brief, checks: ["true"] })).taskId;
    const [done, working] = [await task("say:done"), await task("hold:task")];
    await taskState(done, "ready");
    const { since } = await api.tasks.get(done);
    const script = world.cli(["run", "--adapter", "claude", "hold:run"], {
      cwd: await world.project(),
      timeoutMs: 300_000,
    });
    const chats: Chat[] = [];
    for (const { id } of AGENTS) {
      const chat = await Chat.start(world, id);
      await chat.hold(id);
      await chat.send(`say:queued for ${id}`);
      chats.push(chat);
    }
    const pids = async () => (await Promise.all(chats.map((chat) => chat.session()))).map(({ pid }) => pid);
    const before = await pids();
    const phone = await phones.inChat(chats[0]!);

    await world.killDaemon("SIGTERM");
    cpSync(join(REPOSITORY, "dist"), dist, { recursive: true });
    await world.startDaemon();
    for (const name of ["task", "run", ...AGENTS.map(({ id }) => id)]) world.model.release(name);
    for (const [index, chat] of chats.entries()) {
      await chat.replied(`queued for ${AGENTS[index]!.id}`);
      expect((await api.turns(chat.id)).turns.map(({ outcome }) => outcome)).toEqual(["completed", "completed"]);
    }
    expect(await pids()).toEqual(before);
    await taskState(working, "ready");
    expect(await api.tasks.get(done)).toMatchObject({ state: "ready", since });
    expect(await script).toMatchObject({ code: 0, stdout: expect.stringContaining("released run") });

    await phone.send("say:from the old page");
    await expectTexts(phone.replies().last(), ["from the old page"]);
    await Promise.all([phone.page.waitForEvent("load"), phone.button("Reload", phone.banner("New version")).tap()]);
    await phone.send("say:from the new page");
    await expectTexts(phone.replies().last(), ["from the new page"]);
  },
  400_000,
);

/** Gives its `dist`. */
async function buildRelease(): Promise<string> {
  const root = mkdtempSync(join(tmpdir(), "ct-released-"));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  await run("git", ["archive", "--output", join(root, "source.tar"), RELEASE], { cwd: REPOSITORY });
  await run("tar", ["-xf", "source.tar"], { cwd: root });
  await run("npm", ["ci", "--ignore-scripts", "--prefer-offline", "--no-audit"], { cwd: root });
  await run(process.execPath, ["scripts/build.mjs"], { cwd: root });
  return join(root, "dist");
}
