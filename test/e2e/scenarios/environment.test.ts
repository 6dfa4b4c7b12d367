// A session gets what a new terminal in its project would get, and nothing from other projects.
import { appendFileSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Chat } from "../../support/chat.ts";
import { json, printed } from "../../support/commands.ts";
import { agentEnv } from "../../support/homes.ts";
import { libraryOf } from "../../support/library.ts";
import { addEnvrc } from "../../support/lived-in.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { Job, unasked } from "../../support/tasks.ts";
import { testWorld } from "../../support/test-world.ts";
import { allowedTurn } from "../../support/trim.ts";
import { MATRIX, waitFor } from "../../support/world.ts";

async function variablesOf(chat: Chat): Promise<Record<string, string>> {
  await allowedTurn(chat, "run:/usr/bin/env > seen");
  const lines = readFileSync(join(chat.cwd, "seen"), "utf8").matchAll(/^(\w+)=(.*)$/gm);
  return Object.fromEntries([...lines].map(([, name, value]) => [name, value]));
}

describe.each(MATRIX)("$displayName, under a daemon that was started in another project", ({ id: agent }) => {
  const world = sharedWorld({ agents: [agent], start: false });
  const projects: Record<string, string> = {};

  test("has its own project's allowed .envrc and the proxy, and none of the other's variables", async () => {
    const { sandbox } = world();
    [projects.a, projects.b] = [await world().project(), await world().project()];
    await addEnvrc(sandbox, projects.a, "export A_SECRET=a CODEX_OF_A=a HTTPS_PROXY=http://a.invalid; PATH_add tools");
    await addEnvrc(sandbox, projects.b, "export MARK=b");
    const env = { CLIENT_DB: "x", AWS_SECRET_ACCESS_KEY: "x", DISABLE_AUTH: "1", NO_PROXY: "127.0.0.1" };
    await sandbox.output(["direnv", "exec", ".", ...world().codetap, "inbox"], { cwd: projects.a, env });

    const seen = await variablesOf(await Chat.start(world(), agent, { cwd: projects.b }));
    expect(seen).toMatchObject({ MARK: "b", NO_PROXY: "127.0.0.1" });
    const others = ["CLIENT_DB", "AWS_SECRET_ACCESS_KEY", "DISABLE_AUTH", "A_SECRET", "CODEX_OF_A", "HTTPS_PROXY"];
    expect(others.filter((name) => name in seen)).toEqual([]);
    expect(seen.PATH).not.toContain(projects.a);
  });

  test("gets nothing of the project from whose shell it is resumed", async () => {
    const chat = new Chat(world(), (await world().api.activeSessions())[0]!.sessionId, projects.b!);
    await chat.close();
    const env = { PWD: projects.a, CLIENT_DB: "x" };
    await printed(world(), ["--resume", chat.id, "--detach"], { cwd: projects.a, env });
    const seen = await variablesOf(chat);
    expect([seen.MARK, seen.CLIENT_DB]).toEqual(["b", undefined]);
    await chat.close();
  });

  test("an .envrc that the user has not allowed never runs, and the user hears so", async () => {
    const cwd = await world().project();
    await addEnvrc(world().sandbox, cwd, "touch ran; export MARK=c", false);
    const { sessionId, announcement } = await world().api.start({ cwd, adapter: agent });
    expect(announcement).toMatch(/\.envrc is blocked.*direnv allow/);
    const chat = new Chat(world(), sessionId, cwd);
    expect([(await variablesOf(chat)).MARK, chat.has("ran")]).toEqual([undefined, false]);
    await chat.close();
  });

  test("a task's worker and its check have the project's variables, and its own .envrc does not run", async () => {
    const work = "printenv MARK > by-worker; echo 'touch ran' > .envrc";
    const checks = ['test "$MARK,$(cat by-worker),$CLIENT_DB" = b,b,'];
    const body = { adapter: agent, cwd: projects.b, brief: unasked(agent, work), permissionMode: "edit", checks };
    const job = await Job.create(world(), body);
    await waitFor("the task to be ready", async () => {
      for (const { id } of await job.chat.requests()) await world().api.answer(id, { option: "allow" });
      return (await job.get()).state === "ready";
    });
    expect(job.chat.has("ran")).toBe(false);
  });
});

test("agents are found behind a profile that runs tmux, and one that cannot be read is named as the reason", async () => {
  const world = await testWorld({ agents: ["claude"], start: false });
  const { sandbox, home, env } = world;
  sandbox.makeFolder(join(home, "tools"));
  renameSync(join(env.PATH!, "claude"), join(home, "tools", "claude"));
  const setProfile = (text: string): void =>
    sandbox.writeFile(join(home, ".profile"), `export PATH="$HOME/tools:${env.PATH}"\n${text}\n`);
  setProfile("case $- in *i*) exec tmux ;; esac");
  await world.startDaemon();
  expect((await world.api.adapters())[0]).toMatchObject({ available: true, path: join(home, "tools", "claude") });
  expect(await json(world, ["doctor"])).not.toContainEqual(expect.objectContaining({ name: "profile" }));
  await (await Chat.start(world, "claude")).say("found");

  setProfile("echo 'corp-init: no ticket' >&2; exit 3");
  const why = /profile could not be read.*status 3 \(corp-init: no ticket\)/;
  await expect(Chat.launch(world, "claude")).rejects.toThrow(why);
  expect((await world.api.adapterChecks("codex")).map(({ detail }) => detail).join()).toMatch(why);
  const checks = JSON.parse((await world.cli(["doctor", "--json"])).stdout);
  expect(checks).toContainEqual({ name: "profile", status: "warning", detail: expect.stringMatching(why) });
});

describe.each(MATRIX)("$displayName, in a job of cron's", ({ id: agent }) => {
  test("has the keys of the profile unless the job chooses its own, and a night without any blocks no later run", async () => {
    const world = await testWorld({ agents: [agent], start: false });
    const cwd = await world.project();
    const keys = Object.entries(agentEnv(world.model.url)).filter(([name]) => /_(KEY|URL|TOKEN)$/.test(name));
    const cron = { ...Object.fromEntries(keys.map(([name]) => [name, undefined])), TERM: undefined };
    const exports = keys.map(([name, value]) => `export ${name}='${value}'\n`).join("");
    appendFileSync(join(world.home, ".profile"), exports);
    await printed(world, ["inbox"], { env: cron });
    const nightly = (env: object, ...args: string[]) =>
      world.cli(["run", "--trust", "--name", "nightly", ...args], { cwd, env: { ...cron, ...env } });

    const empty = Object.fromEntries(keys.map(([name]) => [name, ""]));
    expect(await nightly(empty, "say:never")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("not_signed_in"),
    });
    expect(await nightly({}, "say:one")).toMatchObject({ code: 0, stdout: "one\n" });
    expect(await printed(world, ["run", "--name", "nightly", "say:two"], { cwd })).toBe("two\n");
    await world.killDaemon();
    expect(await nightly({}, "say:three")).toMatchObject({ code: 0, stdout: "three\n" });
    // A program that names the whole environment gets nothing more.
    const { codetap } = await libraryOf(world);
    const own = codetap.run({ adapter: agent, cwd, prompt: "say:never", trust: true, env: { ...world.env, ...cron } });
    await expect(own.result()).rejects.toMatchObject({ code: "not_signed_in" });
  });
});
