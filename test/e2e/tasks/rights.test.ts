// What must be refused or approved before a worker starts.
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { afterEach, describe, expect, test } from "vitest";
import type { Api } from "../../../src/clients/api/api.ts";
import { listFolder } from "../../../src/platform/files.ts";
import type { TaskDetail } from "../../../src/protocol/task.ts";
import { Chat } from "../../support/chat.ts";
import { closeAll, json, printed, refusal } from "../../support/commands.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { commitFiles, discardAll, git, Job, textOf } from "../../support/tasks.ts";
import { launchFiles, openStream, ownerToken } from "../../support/wire.ts";
import { waitFor } from "../../support/world.ts";

const FORBIDDEN = { code: "forbidden" };

describe("before a worker starts", () => {
  const world = sharedWorld({ agents: ["claude"], config: { tasks: { limit: 1, fanOut: 2, depth: 2 } } });
  afterEach(async () => {
    await discardAll(world());
    await closeAll(world());
  });

  test("a bad repository, a taken branch and a missing sign-in get a message, and leave nothing", async () => {
    const cwd = join(world().home, "plain");
    world().sandbox.writeFile(join(cwd, "a.txt"), "");
    const refused = (args: string[] = [], env = {}) =>
      refusal(world(), 1, ["task", "new", ...args, "Do it"], { cwd, env });
    expect(await refused()).toContain("not in a git repository");
    await git(world(), cwd, "init");
    expect(await refused()).toContain("no commit yet");
    await git(world(), cwd, "commit", "--allow-empty", "-m", "Start");
    expect(await refused(["--branch", "main"])).toContain('already a branch "main"');
    expect(await refused(["--spec", "9"])).toContain("spec");
    expect(await refused([], { ANTHROPIC_API_KEY: undefined })).toMatch(/not signed in.*claude auth login/);
    expect(await refusal(world(), 2, ["task", "new"], { cwd })).toContain("Say what to do");

    expect([await world().api.tasks.list(), listFolder(join(world().codetapHome, "worktrees"))]).toEqual([[], []]);
    expect(await git(world(), cwd, "branch")).toBe("* main\n");
  });

  test("a set-up command runs only once that very text is approved, and can be allowed for the project", async () => {
    const { api, sandbox, home } = world();
    const cwd = await world().project();
    const setUp = (word: string): string => {
      const setup = `echo ${word} >> ${home}/set-up\necho no network; exit 4`;
      sandbox.writeFile(join(cwd, ".codetap.json"), JSON.stringify({ setup }));
      return setup;
    };
    const first = setUp("one");
    const job = await Job.create(world(), { cwd, brief: "Do it" });
    const { id } = await job.chat.request("approval");
    const stream = await openStream(world(), { token: ownerToken(world()) });
    expect(await waitFor("the snapshot", () => stream.frames[0])).toMatchObject({
      sessions: [{ sessionId: job.id, project: { path: cwd } }],
      tasks: [{ taskId: job.id, state: "waiting" }],
    });
    expect(await printed(world(), ["inbox"])).toContain(first.replace("\n", "\n  "));
    await printed(world(), ["answer", id, "deny"]);
    expect(await job.get()).toMatchObject({ state: "stopped", reason: expect.stringContaining("denied") });
    await expect(api.answer(id, { option: "allow" })).rejects.toMatchObject({ code: "already_answered" });

    await api.tasks.retry(job.id);
    const other = await Job.create(world(), { cwd, brief: "Do that" });
    const again = await job.chat.request("approval");
    const second = setUp("two");
    expect(textOf(home, "set-up")).toBeUndefined();
    await api.answer(again.id, { option: "allow-project" });
    expect(await job.until("failed")).toMatchObject({ setUp: { result: { exitCode: 4, output: "no network\n" } } });
    await other.until("failed");
    expect(textOf(home, "set-up")).toBe("one\none\n");

    await api.tasks.retry(job.id);
    expect((await job.chat.request("approval")).tool?.input).toBe(second);
    expect(await json(world(), ["task", "allowed", "--forget"], { cwd })).toEqual([first]);
    expect(await api.tasks.allowed(cwd)).toEqual([]);
    await api.tasks.remove(job.id);
    expect([await api.requests(), await api.activeSessions()]).toEqual([[], []]);
  });

  test("an agent's variables make its checks need approval and keep its mode down; AI_AGENT proves nothing", async () => {
    const cwd = await world().project(undefined, { trusted: false });
    const asked = async (env: Record<string, string>): Promise<string[]> => {
      const task = await json<TaskDetail>(world(), ["task", "new", "--check", "true", "Do it"], { cwd, env });
      return (await new Job(world(), task).chat.requests()).map(({ title }) => title).toSorted();
    };
    expect(await asked({ AI_AGENT: "claude-code" })).toEqual(["Trust this repository?"]);
    const env = { GEMINI_CLI: "1", CLAUDECODE: "1" };
    expect(await asked(env)).toEqual(["Run this check command?", "Trust this repository?"]);
    const { id, sessionId } = (await world().api.requests()).at(-1)!;
    const attempts = [
      "task new --unattended Go",
      "task new --trust Go",
      `answer ${id} allow`,
      `task land ${sessionId}`,
    ];
    for (const args of [...attempts, `task remove ${sessionId} --discard`])
      expect(await refusal(world(), 1, args.split(" "), { cwd, env })).toMatch(/An agent cannot|Only the user/);
  });

  test("a lead gives no more than it has, reaches only its own tasks, and is limited in depth and number", async () => {
    const known: string[] = [];
    const apiOfNewLaunch = (): Api => {
      known.push(launchFiles(world()).find((file) => !known.includes(file))!);
      return world().apiWith(readFileSync(known.at(-1)!, "utf8"));
    };
    const lead = await Chat.start(world(), "claude", { permissionMode: "edit" });
    const [asLead, { cwd }] = [apiOfNewLaunch(), lead];
    const elsewhere = await world().project(undefined, { trusted: false });
    for (const more of [{ unattended: true }, { trust: true }, { agentArgs: ["-x"] }, { cwd: elsewhere }])
      await expect(asLead.tasks.create({ cwd, brief: "Do it", ...more })).rejects.toMatchObject(FORBIDDEN);

    const users = await Job.create(world(), { cwd: elsewhere, brief: "Do it" });
    const unapproved = new Job(world(), await asLead.tasks.create({ cwd, brief: "Do it", checks: ["true"] }));
    const middle = new Job(world(), await asLead.tasks.create({ cwd, brief: "hold:middle" }));
    await expect(asLead.tasks.create({ cwd, brief: "A third" })).rejects.toThrow("tasks.fanOut");
    await expect(asLead.start({ cwd })).rejects.toThrow("tasks.fanOut");
    const { id } = await unapproved.chat.request("approval");
    const attempts = [
      () => asLead.answer(id, { option: "allow" }),
      () => asLead.tasks.land(middle.id),
      () => asLead.tasks.remove(middle.id, { discard: true }),
      () => asLead.tasks.get(users.id),
      () => asLead.tasks.stop(users.id),
    ];
    for (const attempt of attempts) await expect(attempt()).rejects.toMatchObject(FORBIDDEN);
    expect((await asLead.tasks.list()).map(({ taskId }) => taskId)).toEqual([middle.id, unapproved.id]);

    // With room for one task, the worker that leads must give up its place while it waits.
    await middle.chat.item("its stream", (item) => item.kind === "assistant");
    const asMiddle = apiOfNewLaunch();
    const last = new Job(world(), await asMiddle.tasks.create({ cwd: middle.chat.cwd, brief: "hold:last" }));
    expect(await last.get()).toMatchObject({ state: "queued", base: (await middle.get()).branch });
    world().model.release("middle");
    await last.chat.item("its stream", (item) => item.kind === "assistant");
    expect(await middle.get()).toMatchObject({
      state: "working",
      step: { text: "Waiting for the agents that it started" },
    });
    await expect(apiOfNewLaunch().tasks.create({ cwd, brief: "Deeper" })).rejects.toThrow("tasks.depth");
    await expect(world().api.tasks.remove(middle.id)).rejects.toThrow("lands on this one's branch");
    world().model.release("last");
    await middle.until("ready");
    expect(await middle.heard(`${last.id} ("hold:last") is ready`)).toBe(1);
  });
});

eachAgent(({ agent, world }) => {
  test("a repository that the agent does not trust is asked about; its hooks then run, and no worktree is recorded", async () => {
    const { home, api, model } = world();
    const cwd = await world().project(undefined, { trusted: false });
    await printed(world(), ["init", "--adapter", agent], { cwd });
    await commitFiles(world(), cwd, { "a.txt": "" });
    const job = await Job.create(world(), { cwd, permissionMode: "edit", brief: "write:specs/009-new/spec.md" });
    await api.answer((await job.chat.request("approval", "has not been told to trust")).id, { option: "allow" });
    await job.until("ready");
    expect(JSON.stringify(model.requests.at(-1)?.body)).toContain("is not a valid spec now");
    await api.tasks.land(job.id);
    expect(textOf(cwd, "specs/009-new/spec.md")).toBe("hello\n");
    await api.tasks.remove(job.id);
    for (const name of [
      ".claude.json",
      ".codex/config.toml",
      ".gemini/trustedFolders.json",
      ".gemini/trusted_hooks.json",
    ])
      expect(textOf(home, name) ?? "").not.toContain(basename(job.chat.cwd));
  });
});
