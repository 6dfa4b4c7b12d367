import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { filesUnder } from "../../src/platform/files.ts";
import { ServedRig } from "../core/support/served.ts";
import { growMonorepo } from "../support/monorepo.ts";
import { Bench, CHECKPOINTS, FILES } from "./bench.ts";
import { writeFile } from "./shop.ts";

describe("a restore", () => {
  test("puts every kind of file back byte for byte, can be undone, and leaves the user's repository alone", async () => {
    const bench = await Bench.open(`
      printf '* text=auto eol=lf\\n' > .gitattributes; printf 'x\\r\\ny\\r\\n' > crlf.txt; printf '\\0\\377' > blob.bin
      echo key > private.pem; chmod 600 private.pem; echo run > run.sh; chmod 755 run.sh; ln -s a.txt link
      echo odd > 'a [b] *é"'; echo staged >> b.txt; git add b.txt; echo more >> b.txt; echo file > thing`);
    const [before, repository] = [bench.disk(), bench.gitFolder()];
    const turn = await bench.turn(`
      rm -r src private.pem link 'a [b] *é"' thing; echo damage | tee a.txt b.txt crlf.txt blob.bin; chmod 644 run.sh
      mkdir -p thing/inner new; echo x > thing/inner/file; echo x > new/file; echo file > src`);
    const after = bench.disk();
    expect(turn.changes?.files).toBeGreaterThan(10);

    expect(await bench.cli("restore")).toMatchObject({ code: 0, stdout: expect.stringContaining("--undo") });
    expect(bench.disk()).toBe(before);
    expect(bench.rig.project.has("new")).toBe(false);
    expect((await bench.cli("restore", "--undo")).code).toBe(0);
    expect(bench.disk()).toBe(after);
    expect(bench.gitFolder()).toBe(repository);
    expect((await bench.cli("restore", "--undo")).stderr).toContain("no restore to undo");
  });

  test("works after the user's commits were rewritten and collected, and with the repository gone", async () => {
    const bench = await Bench.open();
    const before = bench.disk();
    await bench.turn(
      "echo two > a.txt; git commit -qa --amend -m Other; git reflog expire --expire=now --all; git gc -q --prune=now",
    );
    await bench.turn("rm -rf .git src b.txt");
    expect((await bench.cli("restore", "--before", "1")).code).toBe(0);
    expect(bench.disk()).toBe(before);
  });

  test("touches only what the turns changed, and names what the user has changed too", async () => {
    const bench = await Bench.open();
    await bench.turn("echo agent > a.txt");
    bench.sh("echo mine > b.txt; echo mine >> a.txt");
    await bench.turn("echo agent >> a.txt; echo agent > src/c.txt");
    expect(await bench.changed()).toEqual(["modified a.txt", "modified src/c.txt"]);

    const refused = await bench.cli("restore", "--before", "1");
    expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/: "a.txt"\. .*--force/) });
    expect(bench.text("src/c.txt")).toBe("agent\n");
    const unseen = bench.rig.api.restores.start(bench.chat.id, { before: "1", force: ["src/c.txt"] });
    await expect(unseen).rejects.toMatchObject({ code: "needs_consent" });

    await bench.cli("restore", "--before", "1", "--force");
    expect(["a.txt", "b.txt", "src/c.txt"].map((path) => bench.text(path))).toEqual(["one\n", "mine\n", "one\n"]);
    await bench.cli("restore", "--undo");
    expect(bench.text("a.txt")).toBe("agent\nmine\nagent\n");
  });

  test("leaves what the user edited during a turn that ran no command, and says so", async () => {
    const bench = await Bench.open();
    await bench.begin("#edit:a.txt=agent");
    bench.sh("echo mine > b.txt; echo mine > new.txt");
    await bench.end();
    expect((await bench.cli("diff", "--turn", "1")).stderr).toContain('another program changed "b.txt", "new.txt"');
    const { stdout } = await bench.cli("restore");
    expect(stdout).toContain('Restored "a.txt". You or another program changed "b.txt", "new.txt"');
    expect(stdout).not.toContain("taken back too");
    expect(["a.txt", "b.txt", "new.txt"].map((path) => bench.text(path))).toEqual(["one\n", "mine\n", "mine\n"]);
  });

  test("names the files in which it cannot tell the user's edit from the agent's", async () => {
    const bench = await Bench.open();
    await bench.chat.send("#edit:a.txt=agent #edit:src/c.txt=agent #write:d.txt=agent #hold");
    await bench.chat.held();
    bench.sh("echo mine >> a.txt; echo mine > b.txt");
    await bench.end();
    const plan = await bench.rig.api.restores.plan(bench.chat.id);
    expect(plan).toMatchObject({ total: 4, byOthers: [], unexplained: ["b.txt", "a.txt"] });
    expect((await bench.cli("restore")).stdout).toContain('If you edited "b.txt", "a.txt" while the turn ran');
  });

  test("takes back an edit that went through a link", async () => {
    const bench = await Bench.open("ln -s a.txt link");
    await bench.begin("#edit:link=agent");
    await bench.end();
    await bench.cli("restore");
    expect(bench.text("a.txt")).toBe("one\n");
  });

  test("goes back turn by turn without force, and an undo keeps what it overwrites", async () => {
    const bench = await Bench.open();
    for (const word of ["two", "three"]) await bench.turn(`echo ${word} > a.txt`);
    await bench.cli("restore");
    expect(bench.text("a.txt")).toBe("two\n");
    expect((await bench.cli("restore")).stdout).toContain("No file needed restoring");
    await bench.cli("restore", "--before", "1");
    expect(bench.text("a.txt")).toBe("one\n");

    bench.sh("echo mine > a.txt");
    expect((await bench.cli("restore", "--undo")).stderr).toContain('"a.txt"');
    await bench.cli("restore", "--undo", "--force");
    expect(bench.text("a.txt")).toBe("two\n");
    await bench.cli("restore", "--undo");
    expect(bench.text("a.txt")).toBe("mine\n");
  });

  test("needs force for what another session changed at the same time, or since", async () => {
    const bench = await Bench.open();
    const other = new Bench(bench.rig, await bench.rig.start());
    await bench.turn("echo first > a.txt");
    await other.turn("echo second > a.txt");
    await bench.begin();
    await other.turn("echo second > b.txt");
    await bench.end();
    expect((await bench.rig.api.restores.plan(bench.chat.id, "1")).changedSince).toEqual(["a.txt", "b.txt"]);
    expect((await bench.cli("diff", "--turn", "2")).stderr).toContain("Another session worked in this folder");
  });

  test("never deletes a file that was ignored or too large before, and brings back one that has grown", async () => {
    const bench = await Bench.open(`
      echo secret > .env; mkdir build logs; echo x > build/out; head -c 20000 /dev/zero > large
      echo '*.log' > .git/info/exclude; echo x > logs/old.log`);
    await bench.turn(`
      echo b.txt > .gitignore; git rm -q --cached b.txt; echo small > large; head -c 30000 /dev/zero > a.txt
      echo x > logs/new.txt`);
    expect(await bench.changed()).toEqual(["modified .gitignore", "added logs/new.txt"]);
    expect((await bench.cli("diff", "--turn", "last")).stderr).toContain('too large or unreadable: "a.txt", "large"');

    expect((await bench.cli("restore")).stdout).toContain('left as they are: "large"');
    const paths = [".env", "build/out", "large", "a.txt", "b.txt", "logs/old.log", "logs/new.txt"];
    expect(paths.map((path) => bench.text(path))).toEqual([
      "secret\n",
      "x\n",
      "small\n",
      "one\n",
      "one\n",
      "x\n",
      undefined,
    ]);
    await bench.cli("restore", "--undo");
    expect(bench.text("a.txt")).toHaveLength(30_000);
  });

  test("writes through no link, and over no file that it does not know", async () => {
    const bench = await Bench.open("mkdir ../outside");
    await bench.turn("rm -r src a.txt; ln -s ../outside src; mkdir a.txt; echo secret > a.txt/.env");
    expect((await bench.cli("restore", "--force")).stderr).toContain('"a.txt/.env". Move them away');
    bench.sh("rm a.txt/.env");
    await bench.cli("restore");
    expect([bench.text("src/c.txt"), bench.text("a.txt"), bench.sh("ls ../outside")]).toEqual(["one\n", "one\n", ""]);
  });

  test("covers a monorepo's submodule and large-file store from a session in one of its folders", async () => {
    const rig = await ServedRig.create({
      files: FILES,
      config: { checkpoints: { ...CHECKPOINTS, largestFileMb: 10 } },
    });
    const { root, env } = rig.project;
    const run = async ([file = "", ...args]: string[], cwd: string): Promise<unknown> =>
      execFileSync(file, args, { cwd, env, stdio: "pipe" });
    await growMonorepo({ write: writeFile, run }, root);
    const bench = new Bench(rig, await rig.start({ cwd: join(root, "packages/api") }));
    const before = bench.disk();
    await bench.turn("git ls-files -z --recurse-submodules | grep -zv '^\\.git' | xargs -0 truncate -s 1");
    expect((await bench.changed()).length).toBeGreaterThan(4);
    await bench.cli("restore");
    expect(bench.disk()).toBe(before);
  });

  test("waits for a running turn, also across a crash, and goes before the queue, whose agent is told", async () => {
    const bench = await Bench.open();
    const { rig, chat } = bench;
    await bench.begin();
    bench.sh("echo two > a.txt");
    await chat.send("#hold next");
    expect(await rig.api.restores.start(chat.id)).toMatchObject({ state: "waiting" });
    await rig.crash();
    bench.sh("echo two > b.txt");
    expect(bench.text("a.txt")).toBe("two\n");

    chat.agent.goOn();
    await rig.until("the next turn", () => rig.prompts.length === 2);
    expect([bench.text("a.txt"), bench.text("b.txt")]).toEqual(["one\n", "one\n"]);
    expect(rig.prompts[1]).toMatch(/^#hold next\n\n<codetap-note>The user took back .*"a.txt", "b.txt"/);
    await chat.held();
    expect((await bench.end()).changes?.files).toBe(0);
    await chat.say("later");
    expect(rig.prompts[2]).toBe("later");
  });

  test.for([
    ["the next daemon", false],
    ["no daemon", true],
  ] as const)(
    "takes back a turn whose start a crash kept from being stored, and whose end %s saw",
    async ([, isUnseen]) => {
      const bench = await Bench.open();
      const { rig, chat } = bench;
      await bench.begin();
      await rig.settle(rig.work.checkpoints.settled(chat.id));
      expect(rig.core.db.run("DELETE FROM checkpoints")).toBe(1);
      const { agent } = chat;
      const work = async () => {
        bench.sh("echo two > a.txt");
        agent.goOn();
        await rig.until("the turn's end", () => !agent.isInTurn);
      };
      await rig.crash(isUnseen ? work : undefined);
      if (!isUnseen) await work();
      await rig.until("the turn's changes", () => chat.turns[0]?.changes);
      await bench.cli("restore", "--force");
      expect(bench.text("a.txt")).toBe("one\n");
    },
  );

  test("that waits can be cancelled, and one that then fails keeps the queue back", async () => {
    const bench = await Bench.open();
    const { rig, chat } = bench;
    await bench.turn("echo two > a.txt");
    bench.sh("echo mine > a.txt");
    await bench.begin();
    await rig.api.restores.start(chat.id, { before: "1" });
    expect((await bench.cli("restore", "--cancel")).stdout).toContain("cancelled");
    await rig.api.restores.start(chat.id, { before: "1" });
    await chat.send("next");
    await bench.end();
    await rig.until("the restore to fail", () => rig.work.restores.list(chat.id).at(-1)?.needsForce);
    await rig.until("the queue to wait", () => chat.queue[0]?.reason?.includes("were not restored"));
    expect(bench.text("a.txt")).toBe("mine\n");
  });
});

describe("checkpoints", () => {
  test("cover a turn from the desk, and one that began and ended while no daemon ran", async () => {
    const bench = await Bench.open();
    const { rig, chat } = bench;
    await bench.turn("true");
    bench.sh("echo mine > b.txt");
    chat.agent.take("#hold at the desk");
    await chat.held();
    await rig.settle(rig.work.checkpoints.settled(chat.id));
    bench.sh("echo desk > a.txt");
    await bench.end();
    expect(await bench.changed()).toEqual(["modified a.txt"]);

    const { agent } = chat;
    await rig.crash(async () => {
      agent.take("#hold unseen");
      await rig.until("the turn", () => agent.log.some((entry) => JSON.stringify(entry).includes("unseen")));
      await rig.clock.pass(60_000);
      bench.sh("rm src/c.txt");
      agent.goOn();
      await rig.until("its end", () => !agent.isInTurn);
    });
    await rig.until("the turn to be known", () => chat.turns[2]?.changes);
    expect((await bench.cli("diff", "--turn", "3")).stderr).toContain("could not record the files at the right moment");
  });

  test("show a turn's diff, and all since the session began although the agent has committed", async () => {
    const bench = await Bench.open();
    await bench.turn("echo two > a.txt; git commit -qam Two");
    const turn = await bench.turn("printf 'one\\r\\n' > b.txt; mv src/c.txt src/d.txt");
    expect(turn.changes).toEqual({ files: 2, added: 1, removed: 1 });
    expect(bench.chat.session.lastTurn?.changes).toEqual(turn.changes);

    const one = await bench.cli("diff", "--turn", turn.id.slice(0, 8));
    expect(one.stdout).toContain("rename to src/d.txt");
    expect([one.stdout.includes("a.txt"), one.stderr]).toEqual([false, 'Only the line ends changed in "b.txt".\n']);
    for (const query of [{ turn: "2" }, {}])
      expect((await bench.rig.api.changes.diff(bench.chat.id, { ...query, path: "b.txt" })).note).toContain(
        "LF to CRLF",
      );
    expect((await bench.cli("diff")).stdout).toContain("-one\n+two");
    expect((await bench.cli("turns")).stdout).toMatch(/^2 +\w{8} +completed +\S+ +2 \+1 -1/m);
    expect((await bench.cli("diff", "--turn", "7")).stderr).toContain("`codetap turns` lists them");
  });

  test("work in a folder that is no repository, but never record a home", async () => {
    const bench = await Bench.open("echo one > a.txt; mkdir node_modules; echo x > node_modules/x", null);
    await bench.turn("rm a.txt; echo y > node_modules/x");
    expect(await bench.changed()).toEqual(["deleted a.txt"]);
    await bench.cli("restore");
    expect(bench.text("a.txt")).toBe("one\n");

    const atHome = new Bench(bench.rig, await bench.rig.start({ cwd: bench.rig.project.home }));
    expect((await atHome.turn("true")).outcome).toBe("completed");
    expect((await atHome.cli("restore")).stderr).toContain("does not record a home folder");
  });

  test("that fail block no turn, and come back by themselves", async () => {
    const bench = await Bench.open();
    await bench.turn("true");
    const index = filesUnder(join(bench.rig.paths.root, "checkpoints")).find((path) => path.includes("/index-"))!;
    const objects = join(dirname(index), "objects");
    fs.renameSync(objects, `${objects}.away`);
    expect((await bench.turn("echo two > a.txt")).outcome).toBe("completed");
    expect((await bench.cli("restore")).stderr).toContain("were not recorded");
    fs.renameSync(`${objects}.away`, objects);
    fs.writeFileSync(index, "damaged".repeat(100));
    await bench.turn("echo three > a.txt");
    await bench.cli("restore");
    expect(bench.text("a.txt")).toBe("two\n");
  });

  test("are deleted after their days, with their contents, and newer ones stay whole", async () => {
    const bench = await Bench.open();
    const { rig } = bench;
    const folder = join(rig.paths.root, "checkpoints");
    const isKept = (text: string): boolean =>
      bench.sh(`git --git-dir=$(echo ${folder}/*) cat-file --batch --batch-all-objects`).includes(text);
    await bench.turn("echo long ago > a.txt");
    await bench.turn("echo recent > a.txt");
    const age = (): string => bench.sh(`find ${folder}/*/objects -type f -exec touch -t 202001010000 {} +`);
    age();
    expect(isKept("long ago")).toBe(true);
    await rig.crash(() => rig.clock.setBack(-31 * 24 * 3600_000));
    await rig.settle(rig.work.checkpoints.prune());
    await bench.turn("echo newest > a.txt");
    age();
    await rig.settle(rig.work.checkpoints.prune());

    expect(isKept("long ago")).toBe(false);
    expect((await bench.cli("restore", "--before", "1")).stderr).toContain("kept for 30 days");
    expect((await bench.cli("restore")).stderr).toBe("");
    expect(bench.text("a.txt")).toBe("recent\n");
  });
});

describe("a discard", () => {
  test.each([
    ["an edit that is partly staged", "echo staged >> a.txt; git add a.txt; echo more >> a.txt", "a.txt"],
    ["a new file", "echo new > new.txt", "new.txt"],
    ["a new file that is staged", "echo new > new.txt; git add new.txt", "new.txt"],
    ["a large ignored file that was added", "head -c 20000 /dev/zero > .env; git add -f .env", ".env"],
    ["a deletion", "rm -r src", "src/c.txt"],
    ["a rename", "git mv a.txt z.txt", "z.txt"],
  ])("takes back %s, and can be undone", async (_, command, path) => {
    const bench = await Bench.open("echo other > b.txt");
    const state = (): string[] => [bench.disk(), bench.sh("git status --porcelain; git diff --cached")];
    const before = state();
    bench.sh(command);
    const changed = state();

    expect((await bench.cli("restore", "--discard", path)).stdout).toContain("Discarded the changes");
    expect(state()).toEqual(before);
    await bench.cli("restore", "--undo");
    expect(state()).toEqual(changed);
  });

  test("is refused if the file has changed since it was shown", async () => {
    const bench = await Bench.open("echo two > a.txt");
    const { api } = bench.rig;
    const [{ path, version }] = (await api.changes.status(bench.chat.id)).files;
    bench.sh("echo three > a.txt");
    await expect(api.restores.discard(bench.chat.id, { path, version })).rejects.toThrow("changed after you looked");
    expect(bench.text("a.txt")).toBe("three\n");
  });
});
