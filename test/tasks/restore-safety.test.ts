// The ways in which a restore could lose a file, or say something untrue.
import { execSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Recorder } from "../../src/features/checkpoints/git/recorder.ts";
import { Store } from "../../src/features/checkpoints/git/store.ts";
import { Project } from "../unit/changes/project.ts";
import { Bench } from "./bench.ts";
import { finishedTask, settled, textAt } from "./shop.ts";

/** Calls `act` when a restore has been planned and stored, and has written nothing yet. */
function beforeItWrites({ rig, chat }: Bench, act: () => void): void {
  const stop = rig.core.hub.subscribe(({ type }) => {
    if (type !== "files" || rig.work.restores.list(chat.id).at(-1)?.state !== "running") return;
    stop();
    act();
  });
}

async function withFullDisk<T>(work: () => Promise<T>): Promise<T> {
  const spy = vi.spyOn(fs, "statfsSync").mockReturnValue(Object.assign(fs.statfsSync("/"), { bavail: 0 }));
  onTestFinished(() => spy.mockRestore());
  return work().finally(() => spy.mockRestore());
}

describe("odd files", () => {
  test("what a turn moved here from a place that is not recorded is never deleted", async () => {
    const bench = await Bench.open("echo secret > .env; head -c 20000 /dev/zero > large; echo mine > ../logo");
    await bench.turn("mv .env env.old; mv large data; mv ../logo .; mv a.txt z.txt; echo x > new; cp -p logo copy");
    await bench.turn("mv env.old env.older; mv new newer");
    await bench.cli("restore", "--before", "1");
    expect(bench.sh("ls").split("\n").join(" ")).toBe("a.txt b.txt data env.older logo src ");
    expect(bench.rig.work.restores.list(bench.chat.id)[0]?.notRestored).toContain("env.older");
  });

  test("a rename that changes only the case is taken back, also where the disk ignores case", async () => {
    const bench = await Bench.open();
    const before = bench.disk();
    await bench.turn("git mv a.txt A.txt; git mv src x; git mv x Src; git mv b.txt B.txt; echo two > B.txt");
    const after = bench.disk();
    await bench.cli("restore");
    expect(bench.disk()).toBe(before);
    await bench.cli("restore", "--undo");
    expect(bench.disk()).toBe(after);
  });

  test("a private file that one turn edits and the next deletes comes back private", async () => {
    const bench = await Bench.open("echo key > key.pem; chmod 600 key.pem");
    const before = bench.disk();
    await bench.turn("echo new > key.pem");
    await bench.turn("rm key.pem");
    await bench.cli("restore", "--before", "1");
    expect(bench.disk()).toBe(before);
  });

  test("what the user's git skips, and what has odd names, is recorded too", async () => {
    const bench = await Bench.open(`
      git update-index --skip-worktree a.txt src/c.txt; rm -r src; echo '<<<<<<< x' > .gitmodules
      git update-index --add --cacheinfo 160000,${"5".repeat(40)},sub; mkdir sub; mkfifo pipe
      echo one | tee sub/file ./-rf :x 'line\nend'; ln b.txt hard`);
    const before = bench.disk();
    await bench.turn("echo two | tee a.txt sub/file ./-rf :x 'line\nend' hard");
    expect(await bench.changed()).toHaveLength(7);
    await bench.cli("restore");
    expect(bench.disk()).toBe(before);
  });

  test("a file that vanishes while it is being recorded is recorded when it is back", async () => {
    const project = Project.committed({ a: "one\n", b: "one\n" });
    const store = new Store(project.at("../store"), project.env);
    let onLook = (path: string): unknown => path === "b" && fs.rmSync(project.at("a"));
    const recorder = new Recorder(store, project.root, { mostBytes: 100, hides: (path) => (onLook(path), false) });
    await recorder.take().snapshot;
    onLook = () => undefined;
    project.write({ a: "two\n" });
    expect(await store.git(["show", `${(await recorder.take().snapshot).tree}:a`])).toBe("two\n");
  });

  test("a folder's first snapshot lets the turn go early, and holds the files as they were all the same", async () => {
    const many = Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`many/${index}`, `${index}\n`]));
    const odd = { ".gitattributes": "crlf text eol=crlf\n", crlf: "one\r\n", dirty: "one\n", hidden: "one\n" };
    const project = Project.committed({ ...many, ...odd, edited: "one\n", "link/a": "one\n", folder: "one\n" });
    project.git("update-index", "--assume-unchanged", "hidden");
    project.write({ dirty: "two\n", hidden: "two\n", untracked: "two\n" });
    const take = (store: Store) => new Recorder(store, project.root, { mostBytes: 100, hides: () => false }).take();
    const [calm, busy] = ["../calm", "../busy"].map((folder) => new Store(project.at(folder), project.env));
    const { tree } = await take(calm!).snapshot;

    const { read, snapshot } = take(busy!);
    expect(await read).toBe(true);
    const damage =
      "rm -r many/1* link folder; ln -s many link; mkdir folder; for f in edited crlf dirty hidden untracked";
    execSync(`${damage}; do echo bad > $f; done`, { cwd: project.root });
    expect(await snapshot).toMatchObject({ tree, isLate: undefined });
    fs.rmSync(project.at(".git"), { recursive: true });
    expect(await busy!.git(["show", `${tree}:edited`, `${tree}:many/10`])).toBe("one\n10\n");
    expect(await busy!.git(["show", `${(await take(busy!).snapshot).tree}:edited`])).toBe("bad\n");
  });
});

describe("others at work", () => {
  test("a file that is written while a restore runs is kept, also by the undo", async () => {
    const bench = await Bench.open();
    await bench.turn("echo two | tee a.txt b.txt");
    beforeItWrites(bench, () => bench.sh("echo mine > b.txt"));
    expect((await bench.cli("restore")).stderr).toContain('"b.txt" changed meanwhile');
    expect([bench.text("a.txt"), bench.text("b.txt")]).toEqual(["one\n", "mine\n"]);
    await bench.cli("restore", "--undo");
    expect([bench.text("a.txt"), bench.text("b.txt")]).toEqual(["two\n", "mine\n"]);
  });

  test("a session in a repository inside the folder counts as another session", async () => {
    const bench = await Bench.open("git init -q inner");
    const inner = new Bench(bench.rig, await bench.rig.start({ cwd: bench.rig.project.at("inner") }));
    await bench.begin();
    await inner.turn("echo theirs > inner/file");
    bench.sh("echo two > a.txt");
    await bench.end();
    expect((await bench.rig.api.restores.plan(bench.chat.id)).changedSince).toEqual(["inner/file"]);
  });

  test("a turn that has begun before its checkpoint may hide an edit of the user's, and needs force", async () => {
    const bench = await Bench.open();
    const { rig, chat } = bench;
    await bench.turn("true");
    bench.sh("echo mine > a.txt");
    await rig.crash(async () => {
      chat.agent.take("#hold #tools:1 unseen");
      await rig.until("the turn", () => chat.agent.log.some((entry) => JSON.stringify(entry).includes("unseen")));
      await rig.clock.pass(60_000);
      bench.sh("echo agent >> a.txt");
    });
    await rig.until("the turn to be known", () => chat.turns[1]);
    await bench.end();
    expect((await rig.api.restores.plan(chat.id)).changedSince).toEqual(["a.txt"]);
  });

  test("restores, and the note about them, stay with their conversation", async () => {
    const bench = await Bench.open();
    const { rig, chat } = bench;
    await bench.turn("echo two > a.txt");
    await bench.cli("restore");
    const conversation = chat.agent.conversationId;
    chat.agent.clear();
    await chat.say("fresh");
    expect([rig.prompts.at(-1), await rig.api.restores.list(chat.id)]).toEqual(["fresh", []]);
    expect(await rig.api.restores.list(conversation)).toHaveLength(1);

    const other = new Bench(rig, await rig.start());
    other.chat.agent.listener?.({ type: "conversation", id: conversation });
    await other.cli("restore", "--undo");
    expect(bench.text("a.txt")).toBe("two\n");
    await other.chat.say("again");
    expect(rig.prompts.at(-1)).toMatch(/took back.*\n.*undid/);
  });
});

test("a full disk costs a checkpoint, but neither the turn nor the way back to an earlier one", async () => {
  const bench = await Bench.open();
  const before = bench.disk();
  await bench.turn("echo two > a.txt");
  await withFullDisk(async () => {
    await bench.turn("echo two > b.txt");
    await bench.turn("rm src/c.txt");
  });
  expect((await bench.cli("diff", "--turn", "2")).stderr).toContain("Free some space");
  await bench.turn("echo x > new.txt");
  expect((await bench.rig.api.restores.plan(bench.chat.id, "2")).changedSince).toEqual(["b.txt", "src/c.txt"]);
  await bench.cli("restore", "--before", "1", "--force");
  expect(bench.disk()).toBe(before);
});

describe("a task", () => {
  test("is checked again after a restore, and its worker is not told to redo what was taken back", async () => {
    const { rig } = await Bench.open();
    const chat = await finishedTask(rig, "#write:made.txt=x", { checks: ["test -f made.txt"] });
    await rig.api.restores.start(chat.id);
    expect((await chat.reachTask("failed")).checks).toMatchObject({ passed: 0, failed: 1 });
    await rig.api.restores.undo(chat.id);
    await chat.reachTask("ready");

    await chat.hold();
    await rig.api.restores.start(chat.id, { before: "1" });
    chat.agent.goOn();
    await rig.until("the restore", () => rig.work.restores.list(chat.id).at(-1)?.state === "done");
    await settled(rig, chat);
    expect([chat.task.state, rig.prompts.length]).toEqual(["failed", 2]);
  });

  test("is not restored while it lands, and its removed worktree is not made again", async () => {
    const { rig } = await Bench.open();
    const wait = 'while test -f "$HOME/wait"; do sleep 0.01; done';
    const chat = await finishedTask(rig, "#write:a.txt=two", { checks: [wait] });
    const { worktree } = chat.task;
    rig.project.write({ "../wait": "", "b.txt": "moved on\n" });
    rig.project.commitAll();
    const landing = rig.api.tasks.land(chat.id);
    await rig.until("the landing's check", () => textAt(worktree, "b.txt") === "moved on\n");
    const restore = await rig.api.restores.start(chat.id).catch(String);
    fs.rmSync(join(rig.project.home, "wait"));
    await landing;
    expect(restore).toContain("is landing");

    await rig.settle(rig.work.tasks.remove(chat.id, "user"));
    await expect(rig.api.restores.start(chat.id, { force: true })).rejects.toThrow("no longer exists");
    expect((await rig.api.changes.status(chat.id, { since: "session" })).files).toMatchObject([{ path: "a.txt" }]);
  });
});

describe("the last commit", () => {
  test("a discard that changes only the index can be undone", async () => {
    const bench = await Bench.open("git rm -q --cached a.txt");
    const status = bench.sh("git status --porcelain");
    await bench.cli("restore", "--discard", "a.txt");
    expect(bench.sh("git status --porcelain")).toBe("");
    await bench.cli("restore", "--undo");
    expect(bench.sh("git status --porcelain")).toBe(status);
  });

  test("a discard of a rename spares a new file under the old name", async () => {
    const bench = await Bench.open("git mv a.txt z.txt; echo new > a.txt");
    expect((await bench.cli("restore", "--discard", "z.txt")).stderr).toContain('"a.txt"');
    expect(bench.text("a.txt")).toBe("new\n");
  });

  test("line ends that git would convert are named too", async () => {
    const bench = await Bench.open("git config core.autocrlf input; printf 'one\\r\\n' > a.txt");
    const { api } = bench.rig;
    expect((await api.changes.status(bench.chat.id)).files).toMatchObject([{ path: "a.txt" }]);
    expect((await api.changes.diff(bench.chat.id, { path: "a.txt" })).note).toContain("Only the line ends");
  });
});
