// A task whose work is in a pull request, against a bare remote and the stand-in for gh.
import { join } from "node:path";
import { expect, test } from "vitest";
import { MIGRATIONS } from "../../src/platform/sqlite/migrations.ts";
import type { PullRequest } from "../../src/protocol/pull-request.ts";
import type { Chat } from "../core/support/rig.ts";
import { ServedRig } from "../core/support/served.ts";
import { printed } from "../support/commands.ts";
import type { GitHub } from "../support/github.ts";
import { approvedSpec } from "../support/specs.ts";
import { finishedTask, onGitHub, writeFile } from "./shop.ts";

const CHECK = "! grep -q broken a.txt";

interface Scene {
  rig: ServedRig;
  hub: GitHub;
  chat: Chat;
  specStatus: () => Promise<string>;
  /** Has GitHub asked, without the wait. */
  look: () => Promise<unknown>;
}

/** A spec has a check, and that takes much of git's time at each turn. */
async function proposed({ fixes = 3, hasSpec = false, files = {} } = {}): Promise<Scene> {
  const rig = await ServedRig.create({ files: { "README.md": "# Shop\n", ...files }, config: { tasks: { fixes } } });
  const hub = onGitHub(rig.project);
  const cwd = rig.project.root;
  const specId = hasSpec ? (await approvedSpec(rig.api, cwd, [{ text: "It works", command: CHECK }])).id : undefined;
  const chat = await finishedTask(rig, "#write:a.txt=first", { specId });
  expect(await printed(rig, ["task", "land", chat.id, "--pr"])).toContain("https://github.example/acme/shop/pull/1");
  return {
    rig,
    hub,
    chat,
    specStatus: async () => (await rig.api.specs.get(cwd, specId!)).status,
    look: () => rig.api.pullRequests.refresh(chat.id),
  };
}

const failuresHeard = ({ prompts }: ServedRig): string[] => prompts.filter((one) => one.includes("Checks have failed"));
const titles = ({ notices }: ServedRig): string[] => notices.map(({ title }) => title.replace("project: ", ""));

test("a branch goes through a push, a failing check, the fix and the merge", async () => {
  const { rig, hub, chat, look, specStatus } = await proposed({ hasSpec: true });
  const pushed = (): string => hub.git(["show", `${chat.task.branch}:a.txt`]);
  expect(chat.task).toMatchObject({ state: "proposed", pullRequest: { number: 1, state: "open" } });
  expect([pushed(), await specStatus()]).toEqual(["first", "in progress"]);

  // The worker's first try fails the task's own check, and must not be pushed.
  rig.model.script = (prompt) => (prompt.includes("pull request") ? "#write:a.txt=broken" : "#hold #write:a.txt=fixed");
  await rig.until("the first look", () => rig.work.pullRequests.of(chat.id)[0]?.checkedAt);
  hub.runJob("build", null);
  hub.runJob("test", "FAILURE", "\x1b[31mExpected fixed, got first\x1b[0m");
  await rig.clock.pass(15_000);
  await chat.held();
  expect(failuresHeard(rig)).toEqual([expect.stringMatching(/"CI \/ test".*\n> Expected fixed, got first\n/s)]);
  expect(pushed()).toBe("first");

  await rig.crash();
  chat.agent.goOn();
  await chat.reachTask("proposed");
  expect([pushed(), chat.task.pullRequest?.counts.failed, hub.state.pulls.length]).toEqual(["fixed", 0, 1]);

  hub.runJob("test", "SUCCESS");
  await look();
  expect(chat.task.pullRequest?.counts.passed).toBe(1);
  expect([chat.task.state, await specStatus()]).toEqual(["proposed", "in progress"]);

  await rig.crash(() => hub.merge());
  await chat.reachTask("landed");
  expect([hub.git(["show", "main:a.txt"]), await specStatus(), failuresHeard(rig).length]).toEqual([
    "fixed",
    "done",
    1,
  ]);
  expect(titles(rig)).toEqual([
    "A task is ready",
    ...["has a failed check", "has passed its checks", "was merged"].map((what) => `Pull request #1 ${what}`),
  ]);
  await rig.api.tasks.remove(chat.id);
  expect(chat.session.landed).toEqual({ base: "main", url: "https://github.example/acme/shop/pull/1" });
});

test("a failure goes to the worker once, with a log that comes late, and only so many do", async () => {
  const { rig, hub, chat, look } = await proposed({ fixes: 2 });
  async function workerHas(count: number): Promise<void> {
    await look();
    await rig.until("the worker's turn", () => failuresHeard(rig).length === count);
    await chat.reachTask("proposed");
  }
  rig.model.script = () => "#say:flaky";
  hub.runJob("test", "FAILURE");
  await look();
  expect(chat.task).toMatchObject({ state: "proposed", pullRequest: { counts: { failed: 1 } } });
  hub.runJob("test", "FAILURE", "The late log");
  await workerHas(1);
  expect(rig.prompts.at(-1)).toContain("The late log");
  await rig.until("the notice", () => titles(rig).includes("A task's pull request still fails"));

  hub.runJob("test", "FAILURE", "Run again");
  await rig.crash();
  await workerHas(1);

  // GitHub goes on showing the old commit's checks for a moment.
  rig.model.script = () => "#write:a.txt=second";
  hub.runJob("lint", "FAILURE", "Another");
  hub.change((_, pull) => (pull.head = hub.git(["rev-parse", pull.branch])));
  await workerHas(2);
  await look();
  expect(chat.task.pullRequest?.counts.failed).toBe(0);
  hub.change((_, pull) => delete pull.head);

  hub.runJob("test", "FAILURE", "One too many");
  await workerHas(2);
  expect(chat.task.pullRequest?.counts.failed).toBe(1);
  await rig.api.tasks.land(chat.id, { how: "pull-request" });
  await workerHas(3);
});

test("what the user asks for, or sends of its comments, is pushed only when they land it", async () => {
  const { rig, hub, chat, look } = await proposed();
  rig.model.script = () => "#write:a.txt=asked";
  hub.commentOn("a.txt", 1, hub.said("ann", "Change it"));
  await look();
  expect([chat.task.state, rig.prompts.length]).toEqual(["proposed", 1]);
  await printed(rig, ["pr", "send", chat.id, "--all"]);
  expect((await chat.reachTask("ready")).reason).toContain("not in its pull request yet");
  hub.runJob("test", "FAILURE", "Broken");
  await look();
  expect([chat.task.state, hub.git(["show", `${chat.task.branch}:a.txt`])]).toEqual(["ready", "first"]);
});

test("a check that fails during a fix goes next, and comments sent during one keep it from being pushed", async () => {
  const { rig, hub, chat, look } = await proposed();
  rig.model.script = (prompt) => (prompt.includes("Change it") ? "#write:a.txt=asked" : "#hold #say:flaky");
  hub.runJob("test", "FAILURE", "Broken");
  await look();
  await chat.held();
  hub.runJob("lint", "FAILURE", "Untidy");
  hub.commentOn("a.txt", 1, hub.said("ann", "Change it"));
  const [{ comments }] = (await look()) as [PullRequest];
  chat.agent.goOn();
  expect(await rig.until("the second failure", () => failuresHeard(rig)[1])).toContain("Untidy");

  await chat.held();
  await rig.api.pullRequests.send(chat.id, 1, { items: [comments[0]!.id] });
  chat.agent.goOn();
  expect((await chat.reachTask("ready")).reason).toContain("not in its pull request yet");
  expect(hub.git(["show", `${chat.task.branch}:a.txt`])).toBe("first");

  // Work that reaches the pull request without a landing lands with the merge too.
  rig.project.git("-C", chat.task.worktree, "commit", "--all", "-m", "Asked");
  rig.project.git("push", "origin", chat.task.branch);
  hub.merge();
  await look();
  await chat.reachTask("landed");
});

test("a fix is not pushed with a new file, or with what the user has changed by hand", async () => {
  const files = Object.fromEntries(["before", "during", "mixed", "own"].map((name) => [`${name}.txt`, "one\n"]));
  const { rig, hub, chat, look } = await proposed({ files });
  const { worktree, branch } = chat.task;
  writeFile(join(worktree, "before.txt"), "mine\n");
  rig.model.script = () => "#write:before.txt=mine #edit:mixed.txt=fixed #edit:own.txt=fixed #write:.env=secret #hold";
  hub.runJob("test", "FAILURE", "Broken");
  await look();
  await chat.held();
  writeFile(join(worktree, "during.txt"), "mine\n");
  writeFile(join(worktree, "mixed.txt"), "fixed\nmine\n");
  const pushed = hub.git(["rev-parse", branch]);
  chat.agent.goOn();
  expect((await chat.reachTask("ready")).obstacle?.files).toEqual([".env", "before.txt", "during.txt", "mixed.txt"]);
  expect([hub.git(["rev-parse", branch]), rig.project.git("rev-parse", branch).trim()]).toEqual([pushed, pushed]);
  await rig.api.tasks.land(chat.id, { how: "pull-request" });
  expect(hub.git(["show", `${branch}:during.txt`])).toBe("mine");
});

test("a fix whose push is refused waits for the user, and forces nothing", async () => {
  const { rig, hub, chat, look } = await proposed();
  rig.model.script = () => "#hold #write:a.txt=fixed";
  hub.runJob("test", "FAILURE", "Broken");
  await look();
  await chat.held();
  hub.commitTo(chat.task.branch);
  chat.agent.goOn();
  expect((await chat.reachTask("ready")).obstacle?.text).toContain("git pull --no-rebase");
  expect(hub.git(["log", "-1", "--format=%s", chat.task.branch])).toBe("Theirs");
  await rig.until("the notice", () => titles(rig).includes("A task's fix was not pushed"));
});

test("a fix opens no second pull request when the first was merged meanwhile", async () => {
  const { rig, hub, chat, look, specStatus } = await proposed({ hasSpec: true });
  rig.model.script = () => "#hold #write:a.txt=fixed";
  hub.runJob("test", "FAILURE", "Broken");
  await look();
  await chat.held();
  hub.merge();
  chat.agent.goOn();
  await chat.reachTask("ready");
  await look();
  expect(await specStatus()).toBe("done");
  expect(chat.task).toMatchObject({ state: "ready", reason: "New work is waiting to land." });
  expect([hub.state.pulls.length, hub.git(["branch", "--list", "task/*"])]).toEqual([1, ""]);
});

test("it has not landed if its pull request was merged without its last push", async () => {
  const { rig, hub, chat, look, specStatus } = await proposed({ hasSpec: true });
  const first = chat.task.landed!.commit;
  await chat.say("#write:a.txt=second");
  await chat.reachTask("ready");
  await rig.api.tasks.land(chat.id, { how: "pull-request" });
  hub.merge(first);
  await look();
  expect((await chat.reachTask("ready")).reason).toBe("New work is waiting to land.");
  expect(await specStatus()).toBe("in progress");
});

test("a closed pull request gives the task back, and a removed task's spec is done at the merge", async () => {
  const { rig, hub, chat, look, specStatus } = await proposed({ hasSpec: true });
  hub.change((_, pull) => (pull.state = "CLOSED"));
  await look();
  expect(chat.task).toMatchObject({ state: "ready", reason: expect.stringContaining("closed without a merge") });
  hub.change((_, pull) => (pull.state = "OPEN"));
  await look();
  expect(chat.task.state).toBe("proposed");

  await rig.api.tasks.remove(chat.id);
  expect([chat.session.landed, await specStatus()]).toEqual([undefined, "approved"]);
  await rig.crash(() => hub.merge());
  await rig.until("the session to have landed", () => chat.session.landed);
  expect(await specStatus()).toBe("done");
});

test("it no longer counts against the agent that started it", async () => {
  const rig = await ServedRig.create({ files: { "README.md": "# Shop\n" }, config: { tasks: { fanOut: 1 } } });
  onGitHub(rig.project);
  const byAgent = { env: { IN_ABLE: "1" } };
  const { id, task } = await finishedTask(rig, "#say:done", byAgent);
  writeFile(join(task.worktree, "a.txt"), "first");
  await expect(rig.task("Another", byAgent)).rejects.toThrow("tasks.fanOut");
  await rig.api.tasks.land(id, { how: "pull-request" });
  await expect(rig.task("Another", byAgent)).resolves.toBeDefined();
});

test("a task that 0.1.0 took for landed follows its pull request, and its worker is left alone", async () => {
  const { rig, hub, chat, look } = await proposed();
  const migration = MIGRATIONS.find((sql) => sql.includes("CREATE TABLE pull_requests"))!;
  hub.runJob("test", "FAILURE", "Long ago");
  await rig.crash(() => {
    const { db } = rig.daemon;
    db.room = Infinity;
    const unknownThen = "'$.proposal', '$.landedContent', '$.fork'";
    db.run(`UPDATE tasks SET details = json_set(json_remove(details, ${unknownThen}), '$.phase', 'landed')`);
    for (const table of ["pull_requests", "removed_tasks"]) db.run(`DROP TABLE ${table}`);
    for (const statement of migration.split(";")) db.run(statement);
    db.room = 0;
  });
  await rig.until("the first look", () => chat.task.pullRequest?.counts.failed);
  await look();
  expect([chat.task.state, failuresHeard(rig)]).toEqual(["proposed", []]);
  hub.merge();
  await look();
  await chat.reachTask("landed");
});
