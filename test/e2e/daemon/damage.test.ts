import fs from "node:fs";
import { basename, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { listFolder } from "../../../src/platform/files.ts";
import { printed, refusal } from "../../support/commands.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { Job, textOf } from "../../support/tasks.ts";
import { pairDevice } from "../../support/wire.ts";

const world = sharedWorld({ agents: ["claude"] });
let [working, stopped]: Job[] = [];

beforeAll(async () => {
  stopped = await Job.create(world(), { brief: "say:done", checks: ["true"] });
  await stopped.where("it to finish", ({ report, state }) => report === "done" && state !== "checking");
  await stopped.chat.close();
  working = await Job.create(world(), { brief: "hold:work", checks: ["true"] });
  await working.until("working");
  await working.chat.until("busy");
  const removed = await Job.create(world(), { cwd: await world().project(undefined, { trusted: false }), brief: "Go" });
  await world().api.tasks.remove(removed.id, { discard: true });
});

const DAMAGE = {
  "cut to 0 bytes": (path: string) => fs.truncateSync(path),
  deleted: (path: string) => fs.rmSync(path),
  "cut in the middle": (path: string) => fs.truncateSync(path, Math.floor(fs.statSync(path).size / 3)),
};

test.for(Object.entries(DAMAGE))(
  "a database that was %s is reported, and the tasks and devices are back",
  async ([, damage]) => {
    const shown = async (): Promise<unknown> =>
      (await world().api.tasks.list()).map(({ taskId, title, worktree, branch }) => [taskId, title, worktree, branch]);
    const before = await shown();
    const device = world().apiWith((await pairDevice(world())).token);
    await printed(world(), ["stop"]);
    damage(world().paths.database);

    const { stdout, stderr } = await world().cli(["task", "list"]);
    expect(stderr).toMatch(/database\swas\sdamaged/);
    expect(stdout).toContain(stopped!.id.slice(0, 8));
    expect(await shown()).toEqual(before);
    expect(await device.tasks.list()).toHaveLength(2);
    expect(await stopped!.chat.texts("assistant")).toEqual(["done"]);
    await working!.until("working");
  },
);

test("after that, a worker finishes with the brief that it had, and a task lands", async () => {
  world().model.release("work");
  working!.write("result.txt", "done\n");
  const { project } = await working!.until("ready");
  expect(await working!.heard("hold:work")).toBe(1);
  await world().api.tasks.land(working!.id);
  await working!.until("landed");
  expect(textOf(join(project.path, "result.txt"))).toBe("done\n");
});

test("the name that CodeTap gave a task does not keep its conversation, but the user's does", async () => {
  const kept = (): string[] => listFolder(join(world().codetapHome, "kept"));
  expect(kept()).toEqual([]);
  await world().api.label(working!.id, { title: "Mine" });
  expect(kept()).toHaveLength(1);
});

test("with the spare lost too, each task is named, with where its work is", async () => {
  await printed(world(), ["stop"]);
  for (const path of [world().paths.database, world().paths.spare]) fs.truncateSync(path);
  const said = (await world().cli(["inbox"])).stderr.replace(/\s+/g, " ");
  expect(said).toMatch(new RegExp(`could not be recovered.*: .*${basename(stopped!.chat.cwd)}`));
});

test("garbage in the lock is reported and taken out, but lets no second daemon in", async () => {
  const garbage = "garbage ".repeat(100);
  fs.writeFileSync(world().paths.lock, garbage);
  expect(await refusal(world(), 1, ["serve"])).toContain("already running");
  await printed(world(), ["stop"]);
  fs.writeFileSync(world().paths.lock, garbage);
  expect(await world().cli(["inbox"])).toMatchObject({ code: 0, stderr: expect.stringMatching(/lock\swas\sdamaged/) });
  expect((await world().cli(["doctor"])).stdout).toContain("daemon.lock was damaged");
});
