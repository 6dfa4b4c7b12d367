// What lands is what was checked.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { Chat } from "../core/support/rig.ts";
import { printed, refusal } from "../support/commands.ts";
import { approvedSpec } from "../support/specs.ts";
import { finishedTask, inRepository, settled, textAt, writeFile } from "./shop.ts";

const NOT_BOTH = "! { test -f a.txt && test -f b.txt; }";
const counted = (command: string): string => `echo ran >> "$HOME/runs"; ${command}`;
const gitIn = ({ task }: Chat, ...args: string[]): string[] => ["-C", task.worktree, ...args];

test("of two green tasks that fail together, the second is refused, and its worker hears why", async () => {
  const rig = await inRepository();
  const { project } = rig;
  const [a, b] = [
    await finishedTask(rig, "#write:a.txt=a", { checks: [NOT_BOTH] }),
    await finishedTask(rig, "#write:b.txt=b", { checks: [NOT_BOTH] }),
  ];
  await rig.api.tasks.land(a.id);
  expect(await printed(rig, ["task", "show", b.id])).toContain("1 commit behind main");
  const tip = project.git("rev-parse", "main");

  rig.model.script = () => "#hold";
  expect(await refusal(rig, 1, ["task", "land", b.id])).toContain("the result would fail");
  expect([project.git("rev-parse", "main"), project.has("b.txt")]).toEqual([tip, false]);
  await b.held();
  expect(rig.prompts.at(-1)).toMatch(/could not land.*test -f a\.txt/s);
  expect(b.task).toMatchObject({ state: "working", behind: 0, obstacle: { kind: "refused" } });

  project.git(...gitIn(b, "mv", "b.txt", "c.txt"));
  b.agent.goOn();
  expect(await b.reachTask("ready")).toMatchObject({ obstacle: undefined });
  await rig.api.tasks.land(b.id);
  expect([project.git("rev-parse", "main^1"), project.git("ls-files")]).toEqual([tip, "README.md\na.txt\nc.txt\n"]);
});

test("landings into one base take turns, so two at once cannot both slip through", async () => {
  const rig = await inRepository();
  const tasks = [
    await finishedTask(rig, "#write:a.txt=a", { checks: [NOT_BOTH] }),
    await finishedTask(rig, "#write:b.txt=b", { checks: [NOT_BOTH] }),
  ];
  rig.model.script = () => "#hold";
  const results = await Promise.allSettled(tasks.map(({ id }) => rig.api.tasks.land(id)));
  expect(results.map(({ status }) => status).toSorted()).toEqual(["fulfilled", "rejected"]);
  expect(["a.txt", "b.txt"].filter((name) => rig.project.has(name))).toHaveLength(1);
});

test("a tree is checked once, and again after a file, a hook or the base has changed it", async () => {
  const rig = await inRepository();
  const { project } = rig;
  const runs = (): number => textAt(project.home, "runs")!.split("\n").length - 1;
  const checks = [counted("! grep -qr broken --include=*.txt .")];
  await rig.api.tasks.land((await finishedTask(rig, "#write:a.txt=a", { checks })).id);
  expect(runs()).toBe(1);

  const chat = await finishedTask(rig, "#write:b.txt=b", { checks });
  project.write({ "theirs.txt": "theirs\n" });
  project.commitAll();
  const tip = project.git("rev-parse", "main");
  project.write({ ".git/hooks/pre-commit": "#!/bin/sh\necho formatted > b.txt; git add b.txt\n" }, 0o755);
  await rig.api.tasks.land(chat.id);
  expect([runs(), textAt(project.root, "b.txt"), project.git("rev-parse", "main^1")]).toEqual([3, "formatted\n", tip]);

  project.write({ ".git/hooks/pre-commit": "#!/bin/sh\n" });
  const rewritten = await finishedTask(rig, "#write:c.txt=c", { checks });
  writeFile(join(rewritten.task.worktree, "c.txt"), "broken\n");
  rig.model.script = () => "#hold";
  await expect(rig.api.tasks.land(rewritten.id)).rejects.toThrow("the result would fail");
  expect(project.has("c.txt")).toBe(false);
});

test("a base that moves while the checks run is merged and checked again", async () => {
  const rig = await inRepository();
  const { project } = rig;
  const commitOnce =
    'cd "$CODETAP_PROJECT_DIR" && echo x > a.txt && git add a.txt && git commit -qm Meanwhile && rm "$HOME/move"';
  const chat = await finishedTask(rig, "#write:b.txt=b", {
    checks: [`{ test ! -f "$HOME/move" || (${commitOnce}); } && ${NOT_BOTH}`],
  });
  writeFile(join(chat.task.worktree, "more.txt"), "more\n");
  project.write({ "../move": "" });
  rig.model.script = () => "#hold";
  await expect(rig.api.tasks.land(chat.id)).rejects.toThrow("the result would fail");
  expect([project.has("a.txt"), project.has("b.txt")]).toEqual([true, false]);
});

test("what a check writes does not land, and one that never leaves the work alone is named", async () => {
  const rig = await inRepository();
  const reporting = await finishedTask(rig, "#write:a.txt=a", { checks: ["date +%N >> report.xml"] });
  writeFile(join(reporting.task.worktree, "b.txt"), "b\n");
  await rig.api.tasks.land(reporting.id);
  expect(rig.project.git("ls-files")).toBe("README.md\na.txt\nb.txt\n");

  const restless = await finishedTask(rig, "#write:c.txt=c", { checks: ["echo more >> c.txt"] });
  await expect(rig.api.tasks.land(restless.id)).rejects.toThrow("changed each time");
  expect(rig.project.has("c.txt")).toBe(false);
  await rig.api.tasks.land(restless.id, { force: true });
  expect(rig.project.has("c.txt")).toBe(true);
});

test("Stop ends the checks of a landing, and a daemon that is killed in them lands it later", async () => {
  const rig = await inRepository();
  const { project } = rig;
  const chat = await finishedTask(rig, "#write:a.txt=a", {
    checks: ['while [ -e "$HOME/slow" ]; do sleep 0.02; done'],
  });
  const landSlowly = async (name: string): Promise<{ ended: Promise<unknown> }> => {
    project.write({ "../slow": "" });
    writeFile(join(chat.task.worktree, name), "more\n");
    const ended = rig.work.tasks.land(chat.id, {}).catch((error: Error) => error.message);
    await rig.until("its check", () => chat.task.landing && chat.task.step?.text.includes("slow"));
    return { ended };
  };
  const { ended } = await landSlowly("b.txt");
  await rig.api.tasks.stop(chat.id);
  expect([await ended, project.has("a.txt")]).toEqual([expect.stringContaining("stopped"), false]);

  await landSlowly("c.txt");
  await rig.crash(() => rmSync(project.at("../slow")));
  await chat.reachTask("landed");
  expect(project.has("c.txt")).toBe(true);
});

test("a task that changes nothing says so", async () => {
  const rig = await inRepository();
  const chat = await finishedTask(rig, "#say:Nothing-to-do");
  expect(chat.task.reason).toMatch(/^No changes/);
  const shown = await printed(rig, ["task", "show", chat.id]);
  expect([shown.includes("no changes"), shown.includes("task land")]).toEqual([true, false]);
  expect(rig.notices.map(({ title }) => title)).toEqual(["project: A task made no changes"]);
});

test("after a landing, new work waits to land, and a mere question leaves the task landed", async () => {
  const rig = await inRepository();
  const chat = await finishedTask(rig, "#write:a.txt=a");
  await rig.api.tasks.land(chat.id);
  await chat.say("Why so?");
  await settled(rig, chat);
  expect(chat.task).toMatchObject({ state: "landed", changed: { files: 1 } });

  await chat.say("#write:b.txt=b");
  await settled(rig, chat);
  expect(chat.task).toMatchObject({ state: "ready", reason: "New work is waiting to land.", landed: undefined });
  await rig.api.tasks.land(chat.id);
  expect(rig.project.has("b.txt")).toBe(true);

  await rig.api.tasks.remove(chat.id);
  expect(chat.session).toMatchObject({ missing: "folder", landed: { base: "main" } });
});

test("a message that a stop has held shows as waiting, and goes with a retry", async () => {
  const rig = await inRepository();
  const chat = await rig.task("#hold");
  await chat.held();
  await chat.send("The findings");
  await rig.api.tasks.stop(chat.id);
  expect(chat.task.reason).toContain("has not reached the worker");
  rig.model.script = () => "#write:a.txt=a";
  await rig.api.tasks.retry(chat.id);
  expect(await chat.reachTask("ready")).toMatchObject({ reason: undefined });
  expect(rig.prompts.at(-1)).toBe("The findings");
});

test("a message that is typed for work that is all committed is the merge's", async () => {
  const rig = await inRepository();
  const chat = await finishedTask(rig, "#write:a.txt=a", { checks: ["true"] });
  for (const args of [
    ["add", "."],
    ["commit", "-m", "The worker's"],
  ])
    rig.project.git(...gitIn(chat, ...args));
  await printed(rig, ["task", "land", chat.id, "-m", "In my own words"]);
  expect(rig.project.git("log", "--format=%s", "--topo-order")).toBe("In my own words\nThe worker's\nStep\n");
});

test("a spec is done once every criterion that is approved by then has passed, and stays so", async () => {
  const rig = await inRepository();
  const { root: cwd } = rig.project;
  const { specs, tasks } = rig.api;
  const first = { text: "It has a", command: "test -f a.txt" };
  const { id } = await approvedSpec(rig.api, cwd, [first]);
  const early = await finishedTask(rig, "#write:a.txt=a", { specId: id });
  const { hash } = await specs.update(id, { cwd, criteria: [first, { text: "It has b", command: "test -f b.txt" }] });
  await specs.approve(id, { cwd, hash });
  await tasks.land(early.id);
  expect((await specs.get(cwd, id)).status).not.toBe("done");
  await tasks.remove(early.id);

  const [kept, other] = [
    await finishedTask(rig, "#write:b.txt=b", { specId: id }),
    await finishedTask(rig, "#write:b.txt=B", { specId: id }),
  ];
  await tasks.land(kept.id);
  await tasks.remove(kept.id);
  await tasks.remove(other.id, { discard: true });
  expect((await specs.get(cwd, id)).status).toBe("done");
});

test("a snapshot that a failed check wrote lands, since the check needs it", async () => {
  const rig = await inRepository();
  const chat = await finishedTask(rig, "#write:a.txt=a", { checks: ["test -f a.snap || { touch a.snap; exit 1; }"] });
  await rig.api.tasks.land(chat.id);
  expect(rig.project.git("ls-files")).toBe("README.md\na.snap\na.txt\n");
});
