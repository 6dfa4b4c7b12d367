import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import type { CountTokens } from "../../src/features/races/races.ts";
import type { Kept, Race, RaceBody, StartedRace } from "../../src/protocol/race.ts";
import { ABLE, BARE } from "../core/support/adapters.ts";
import { Chat } from "../core/support/rig.ts";
import type { ServedRig } from "../core/support/served.ts";
import { json, printed, refusal } from "../support/commands.ts";
import { inRepository, settled, writeFile } from "./shop.ts";

const THREE = [{ adapter: BARE }, { adapter: ABLE }, { adapter: BARE }];

/** Each entrant is held until the test has written its work, which is a file for each name, of so many lines. */
async function race(rig: ServedRig, works: Record<string, number>[], body: Partial<RaceBody> = {}): Promise<Chat[]> {
  rig.model.script = (prompt) => (prompt.includes("Fix it") ? "#hold" : "");
  const entrants = THREE.slice(0, works.length);
  const { tasks } = await rig.api.tasks.race({ cwd: rig.project.root, brief: "Fix it", entrants, ...body });
  const chats = tasks.map(({ taskId }) => new Chat(rig, taskId));
  for (const [index, chat] of chats.entries()) {
    await chat.held();
    for (const [name, lines] of Object.entries(works[index]!))
      writeFile(join(chat.task.worktree, name), "x\n".repeat(lines));
  }
  rig.model.script = () => "";
  for (const chat of chats) chat.agent.goOn();
  for (const chat of chats) await settled(rig, chat);
  return chats;
}

test("a race is ordered by checks passed and then by smaller diff, and keeping one leaves no worktree", async () => {
  const rig = await inRepository();
  const [failing, large, small] = await race(rig, [{ other: 1 }, { fix: 9 }, { fix: 2 }], { checks: ["test -f fix"] });
  const ids = [small!.id, large!.id, failing!.id];
  const worktrees = [small, large, failing].map((chat) => chat!.task.worktree);
  const compared = await rig.api.tasks.compare(large!.id);
  expect(compared.tasks.map(({ taskId, state }) => [taskId, state])).toEqual(
    ids.map((id, at) => [id, at < 2 ? "ready" : "failed"]),
  );
  expect(await printed(rig, ["task", "compare", compared.raceId.slice(0, 8)])).toMatch(
    /1\/1 +\+2 −0[^]*0\/1[^]*then by smaller diff[^]*task keep \w+ +land it, and list/,
  );

  expect(await printed(rig, ["task", "keep", small!.id])).toMatch(
    /Merged[^]*is left, with:\n +fix[^]*is left, with:\n +other[^]*--discard/,
  );
  expect(worktrees.map(existsSync)).toEqual([true, true, true]);
  await expect(rig.api.tasks.keep(large!.id, { discard: true })).rejects.toThrow("has landed already");
  const tip = rig.project.git("rev-parse", "main");

  const kept = await json<Kept>(rig, ["task", "keep", small!.id, "--discard"]);
  expect(kept).toMatchObject({ task: { state: "landed", isCleared: true }, removed: ids.slice(1), left: [] });
  expect(worktrees.map(existsSync)).toEqual([false, false, false]);
  expect([rig.project.git("rev-parse", "main"), rig.project.git("branch", "--format=%(refname:short)")]).toEqual([
    tip,
    "main\n",
  ]);

  await rig.api.tasks.remove(small!.id);
  await rig.killDaemon();
  await rig.startDaemon();
  expect(await rig.api.tasks.wins(rig.project.root)).toMatchObject([{ adapter: BARE, wins: 1 }]);
});

test("nothing lands or goes if another's work has changed since it was listed, or if the landing is refused", async () => {
  const rig = await inRepository();
  const [one, two] = await race(rig, [{ "README.md": 1 }, { b: 1 }]);
  const seen = { [two!.id]: (await rig.api.tasks.unsaved(two!.id)).fingerprint };
  writeFile(join(two!.task.worktree, "late"), "work\n");
  await expect(rig.api.tasks.keep(one!.id, { discard: true, seen })).rejects.toThrow("has changed since you looked");

  writeFile(join(rig.project.root, "README.md"), "the user's\n");
  rig.project.git("commit", "-am", "Mine");
  await expect(rig.api.tasks.keep(one!.id, { discard: true })).rejects.toMatchObject({ code: "conflict" });
  expect([one!.task.state, existsSync(join(two!.task.worktree, "late"))]).toEqual(["ready", true]);
  expect(await rig.api.tasks.wins(rig.project.root)).toEqual([]);
});

test("the next daemon finishes a keep that was cut off, and spares work that is newer", async () => {
  const rig = await inRepository();
  const [one, two, three] = await race(rig, [{ a: 1 }, { b: 1 }, { c: 1 }]);
  const [gone, newer] = [two!.task.worktree, join(three!.task.worktree, "late")];
  const isStuck = vi.spyOn(rig.work.tasks, "remove").mockReturnValue(new Promise(() => undefined));
  void rig.work.races.keeps.keep(one!.id, { discard: true });
  await rig.until("the first removal", () => isStuck.mock.calls.length > 0);
  await rig.crash(() => writeFile(newer, "work\n"));
  await rig.until("the winner's worktree to go", () => one!.task.isCleared);
  expect([existsSync(gone), existsSync(newer), existsSync(join(rig.project.root, "a"))]).toEqual([false, true, true]);
});

test("a keep of a task that has landed removes the others, and says why the winner's worktree stays", async () => {
  const rig = await inRepository(undefined, { ".gitignore": "*.sqlite\nnext-env.d.ts\n" });
  const [one, two] = await race(rig, [{ a: 1, "dev.sqlite": 1, "next-env.d.ts": 1 }, { b: 1 }]);
  await rig.api.tasks.land(one!.id);
  const said = await printed(rig, ["task", "keep", one!.id, "--discard"]);
  expect(said).toMatch(new RegExp(`Removed ${two!.id.slice(0, 8)}[^]*Its own worktree stays[^]*dev\\.sqlite`));
  expect(said).not.toContain("next-env");
  expect(existsSync(join(one!.task.worktree, "dev.sqlite"))).toBe(true);
});

test("a reviewer's tokens do not count for the entrant", async () => {
  const rig = await inRepository();
  const [, two] = await race(rig, [{ a: 1 }, { b: 1 }]);
  const reviewer = new Chat(rig, (await rig.settle(rig.work.reviews.start(two!.id, { adapter: ABLE }))).sessionId);
  const conversationId = await rig.until("its conversation", () => reviewer.session.conversationId);
  const count = vi.fn<CountTokens>();
  rig.work.races.get(two!.id, count, () => undefined);
  expect(count).toHaveBeenCalledWith(two!.task.worktree, two!.task.createdAt, [ABLE], [conversationId]);
});

test("the agent that started a race can compare it and an entrant cannot, and a wait outlasts a removal", async () => {
  const rig = await inRepository();
  const lead = await rig.start();
  const { tasks } = rig.apiWith(rig.tokenOf(lead));
  const started = await tasks.race({ cwd: rig.project.root, brief: "#hold", entrants: [THREE[0]!, THREE[0]!] });
  const [one, two] = started.tasks.map(({ taskId }) => new Chat(rig, taskId));
  for (const chat of [one, two]) await chat!.held();
  expect((await tasks.compare(started.raceId)).tasks).toHaveLength(2);
  await expect(rig.apiWith(rig.tokenOf(one!)).tasks.compare(one!.id)).rejects.toMatchObject({ code: "forbidden" });

  // The daemon has read the race for the command, and is about to be asked for each outcome.
  const outcome = rig.work.tasks.wait.bind(rig.work.tasks);
  vi.spyOn(rig.work.tasks, "wait").mockImplementation(async (id, seconds) => {
    if (id === two!.id) await rig.work.tasks.remove(id, "user", { discard: true }).then(() => one!.agent.goOn());
    return outcome(id, seconds);
  });
  const ended = await json<Race>(rig, ["task", "compare", started.raceId, "--wait"]);
  expect(ended.tasks).toMatchObject([{ taskId: one!.id, state: "ready" }]);
});

test("an entrant that cannot start stops no other, the same id gives the same race, and one answer does for all", async () => {
  const rig = await inRepository({ setup: "true" });
  const env = { ...rig.project.env, ABLE_SIGNED_OUT: "1" };
  const body = { id: "once", cwd: rig.project.root, brief: "#write:a=a", entrants: THREE, env };
  const { raceId, tasks, skipped } = await rig.api.tasks.race(body);
  expect(skipped).toMatchObject([{ adapter: ABLE, reason: expect.stringContaining("not signed in") }]);
  expect(await rig.api.tasks.race(body)).toMatchObject({ raceId, tasks: tasks.map(({ taskId }) => ({ taskId })) });

  const [one, two] = tasks.map(({ taskId }) => new Chat(rig, taskId));
  await two!.reachTask("waiting");
  await one!.answer("allow");
  for (const chat of [one, two]) await chat!.reachTask("ready");
  expect(await rig.api.tasks.list()).toHaveLength(2);
});

test("`task new` pairs its repeated options, and refuses a mistake before anything starts", async () => {
  const rig = await inRepository();
  const agents = ["--adapter", BARE, "--adapter", ABLE];
  expect(await refusal(rig, 2, ["task", "new", ...agents, "--model", "big", "Go"])).toContain("--model once for each");
  expect(await refusal(rig, 2, ["task", "new", ...agents, "--adapter", "nobody", "Go"])).toContain("nobody");
  expect(await rig.api.tasks.list()).toEqual([]);

  const { tasks } = await json<StartedRace>(rig, [
    "task",
    "new",
    ...agents,
    "--model",
    "default",
    "--model",
    "big",
    "Go",
  ]);
  expect(tasks).toMatchObject([
    { adapter: BARE, model: null },
    { adapter: ABLE, model: "big" },
  ]);
  const alone = await json<{ taskId: string }>(rig, ["task", "new", "--adapter", BARE, "Go"]);
  expect(await refusal(rig, 2, ["task", "keep", alone.taskId])).toContain("in no race");
});
