// Whether a task is done, and whether its worker is alive.
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { listFolder, readText } from "../../src/platform/files.ts";
import type { TaskDetail } from "../../src/protocol/task.ts";
import { json, printed, refusal } from "../support/commands.ts";
import { approvedSpec } from "../support/specs.ts";
import { ABLE } from "./support/adapters.ts";
import { Chat } from "./support/rig.ts";
import { ServedRig } from "./support/served.ts";

const files = { "README.md": "# Project\n" };

test("false-done, then unsaved-work: the failed criterion shows with its output, and removal lists what it would lose", async () => {
  const rig = await ServedRig.create({ files, config: { tasks: { returns: 1 } } });
  const { api, project } = rig;
  const cwd = project.root;
  const spec = await approvedSpec(api, cwd, [
    { text: "The README stays", command: "test -f README.md" },
    { text: "The tests pass", command: "echo 2 tests failed >&2; exit 1" },
    { text: "It looks right" },
  ]);
  const { taskId, worktree } = await json<TaskDetail>(rig, ["task", "new", "--spec", spec.id, "All done!"]);
  const [job, short] = [new Chat(rig, taskId), taskId.slice(0, 8)];
  expect(await job.reachTask("failed")).toMatchObject({
    specId: spec.id,
    reason: "A check failed: The tests pass",
    checks: { total: 2, passed: 1, failed: 1 },
    criteria: [{ result: { outcome: "passed" } }, { result: { exitCode: 1, output: "2 tests failed\n" } }, {}],
  });
  expect([await job.heard("It looks right"), await job.heard("The task is not done")]).toEqual([1, 1]);
  expect(await api.specs.get(cwd, spec.id)).toMatchObject({ status: "in progress" });
  expect(await rig.cli(["task", "show", short, "--wait"])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/✓ The README stays\n.*\n✗ The tests pass\n.*\n +2 tests failed/),
  });
  expect(await refusal(rig, 1, ["task", "land", short])).toMatch(/not proved done.*\n.*\n.*--force/);

  writeFileSync(join(worktree, "saved.txt"), "saved\n");
  project.git("-C", worktree, "add", "-A");
  project.git("-C", worktree, "commit", "-m", "Add saved.txt");
  writeFileSync(join(worktree, "README.md"), "edited\n");
  writeFileSync(join(worktree, "untracked.txt"), "new\n");
  const refused = await refusal(rig, 1, ["task", "remove", short]);
  for (const text of ["README.md", "untracked.txt", "Add saved.txt", "--discard"]) expect(refused).toContain(text);
  expect([readText(join(worktree, "README.md")), job.session.state]).toEqual(["edited\n", "idle"]);

  rmSync(worktree, { recursive: true });
  expect(job.task).toMatchObject({ state: "failed", reason: expect.stringContaining("worktree was deleted") });
  expect(await refusal(rig, 1, ["task", "remove", short])).toContain("Add saved.txt");
  await api.tasks.retry(job.id);
  await rig.until("the checks to fail again", () => job.task.reason?.startsWith("A check failed"));
  expect(readText(join(worktree, "saved.txt"))).toBe("saved\n");

  const { title } = await rig.api.tasks.get(short);
  const part = title.slice(1).toUpperCase();
  expect(await printed(rig, ["task", "show", part])).toContain(short);
  expect(await refusal(rig, 1, ["task", "remove", part, "--discard"])).toContain("its id or its whole title");
  await printed(rig, ["task", "remove", title, "--discard"]);
  expect([await api.activeSessions(), listFolder(rig.paths.launches)]).toEqual([[], []]);
  expect([...rig.machine.agents.values()].filter(({ ending }) => !ending)).toEqual([]);
  expect([project.git("branch"), existsSync(worktree)]).toEqual(["* main\n", false]);
  expect(await job.heard("All done!")).toBe(2);
  expect(job.session).toMatchObject({ title: spec.title, project: { path: cwd } });
  expect(await api.specs.get(cwd, spec.id)).toMatchObject({ status: "approved" });
});

test("quiet-worker: of three at once, the killed and the wedged raise one alarm each, and the fourth waits its turn", async () => {
  const rig = await ServedRig.create({ files, config: { tasks: { limit: 3, quietSeconds: 20 } } });
  const { api, project } = rig;
  const told = (job: Chat, what: string): number =>
    rig.notices.filter(({ sessionId, title }) => sessionId === job.id && title.includes(what)).length;
  const create = (title: string, brief: string) => rig.task(brief, { adapter: ABLE, title, unattended: true });
  const [quiet, killed, wedged] = await Promise.all([
    create("Quiet", "#run #write:quiet.txt=quiet"),
    create("Killed", "#run"),
    create("Wedged", "#hold"),
  ]);
  const fourth = await create("Fourth", "#write:fourth.txt=hello");
  const early = await fourth.send("#write:early.txt=hello");
  await rig.until("both commands", () => [quiet, killed].every(({ task }) => task.step?.text === "work"));
  await wedged.held();
  const { since } = quiet.task;
  expect(fourth.task).toMatchObject({ state: "queued" });
  expect(early).toMatchObject({ state: "queued", reason: "Waiting for the task to start" });
  await expect(api.resume({ sessionId: fourth.id })).rejects.toThrow("Waiting for the task to start");

  await rig.clock.pass(21_000);
  expect([wedged.task, told(wedged, "silent")]).toMatchObject([{ state: "waiting", alarm: "wedged" }, 1]);
  killed.agent.exit({ code: null, signal: "SIGKILL" });
  expect(await killed.reachTask("failed")).toMatchObject({ alarm: "dead", reason: expect.stringContaining("killed") });
  expect(quiet.task).toMatchObject({ state: "working", since, step: { text: "work" } });
  expect(await printed(rig, ["task", "list"])).toMatch(/working .* Quiet .*work.*\(\d+s\)/);
  quiet.agent.goOn();
  await quiet.reachTask("ready");
  await rig.until("both files", () => fourth.task.state === "ready" && fourth.task.changed?.files === 2);

  await rig.crash();
  expect(wedged.task).toMatchObject({ state: "waiting", alarm: "wedged" });
  await api.resume({ sessionId: killed.id });
  await killed.reach("idle");
  expect(killed.task).toMatchObject({ state: "failed", alarm: "dead" });
  rig.model.script = () => "#say:done";
  await api.tasks.retry(killed.id);
  expect(await killed.reachTask("ready")).toMatchObject({ report: "done" });
  await rig.clock.pass(60_000);
  expect([told(wedged, "silent"), told(quiet, "is ready")]).toEqual([1, 1]);
  expect(["died", "unexpectedly", "made no changes"].map((what) => told(killed, what))).toEqual([1, 0, 1]);

  await api.interrupt(wedged.id);
  await wedged.reachTask("stopped");
  expect(await api.tasks.get(wedged.id)).not.toHaveProperty("alarm");
  await Promise.all([quiet, fourth].map(({ id }) => api.tasks.land(id)));
  const landed = ["quiet.txt", "fourth.txt", "early.txt"].map((name) => readText(project.at(name)));
  expect(landed).toEqual(["quiet\n", "hello\n", "hello\n"]);
  expect(project.git("status", "--porcelain")).toBe("");
});
