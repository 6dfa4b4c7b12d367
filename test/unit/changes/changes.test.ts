// Against real git.
import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { MOST_PATHSPECS } from "../../../src/features/changes/commit.ts";
import type { WorkFolder } from "../../../src/features/changes/work-folder.ts";
import { Project } from "./project.ts";

const ODD = ["-rf", ":(top)x", "*.txt", `it's "a" $(b);#{c}`, "line\nbreak\ttab", "設計 é.md", "back\\slash", "..dots"];
const BINARY = Buffer.from([1, 0, 2]);

async function versionsIn(folder: WorkFolder): Promise<{ path: string; version: string }[]> {
  return (await folder.changesToCommit()).files.map(({ path, version = "" }) => ({ path, version }));
}

describe("status and diff", () => {
  test("list each kind of change, staged or not, and no file that was only touched", async () => {
    const project = Project.committed({
      edit: "a\nb\n",
      gone: "x\n",
      old: "same\n",
      blob: BINARY,
      touched: BINARY,
      run: "",
    });
    project.git("mv", "old", "moved");
    project.write({ edit: "a\nc\nd\n", staged: "s\n", "deep/new": "1\n2", blob: Buffer.from([0, 9]) });
    project.git("add", "staged");
    rmSync(project.at("gone"));
    chmodSync(project.at("run"), 0o755);
    utimesSync(project.at("touched"), 1, 1);
    const index = readFileSync(project.at(".git/index"));

    const folder = await project.open("deep");
    expect(await folder.changes()).toEqual({
      root: project.root,
      isRepository: true,
      branch: "main",
      total: 7,
      files: [
        { path: "blob", status: "modified" },
        { path: "edit", status: "modified", added: 2, removed: 1 },
        { path: "gone", status: "deleted", added: 0, removed: 1 },
        { path: "moved", from: "old", status: "renamed", added: 0, removed: 0 },
        { path: "run", status: "modified", added: 0, removed: 0 },
        { path: "staged", status: "added", added: 1, removed: 0 },
        { path: "deep/new", status: "untracked", added: 2, removed: 0 },
      ],
    });
    expect(await folder.diff({ path: "edit" })).toEqual({ hunks: "@@ -1,2 +1,3 @@\n a\n-b\n+c\n+d" });
    expect(await folder.diff({ path: "deep/new" })).toEqual({ hunks: "@@ -0,0 +1,2 @@\n+1\n+2" });
    expect((await folder.diff({ path: "moved", from: "old" })).note).toContain("renamed");
    expect((await folder.diff({ path: "blob" })).note).toContain("binary");
    expect((await folder.diff({ path: "run" })).note).toContain("executable");
    expect(readFileSync(project.at(".git/index")).equals(index)).toBe(true);
  });

  test("against a base hold the branch's commits and its loose work, and not what the base did since", async () => {
    const project = Project.committed({ a: "1\n", b: "1\n" });
    project.git("branch", "task");
    project.write({ b: "on main\n" });
    project.commitAll();
    project.git("worktree", "add", "../task", "task");
    project.write({ "../task/a": "2\n" });
    project.git("-C", "../task", "commit", "-am", "Work");
    project.write({ "../task/c": "3\n" });

    const folder = await project.open("../task");
    expect((await folder.changes()).files.map(({ path }) => path)).toEqual(["c"]);
    expect((await folder.changes("main")).files.map(({ path }) => path)).toEqual(["a", "c"]);
    expect((await folder.diff({ path: "a", base: "main" })).hunks).toBe("@@ -1 +1 @@\n-1\n+2");
    await expect(folder.changes("--output=x")).rejects.toThrow('no branch or commit "--output=x"');
  });

  test("cut a long diff at a line and a long list at a count, and say so", async () => {
    const project = Project.committed({ big: "" });
    const big = "0123456789\n".repeat(200_000);
    project.write({ big, fresh: big, ...Object.fromEntries(Array.from({ length: 600 }, (_, n) => [`out/${n}`, ""])) });
    const folder = await project.open();
    for (const path of ["big", "fresh"]) {
      const { hunks, note } = await folder.diff({ path });
      expect([hunks.length < 1_200_000, hunks.slice(-12), note]).toEqual([
        true,
        "\n+0123456789",
        expect.stringContaining("too long"),
      ]);
    }
    const { files, total } = await folder.changes();
    expect([files.length, total]).toEqual([500, 602]);
  });

  test("run no program that the repository names", async () => {
    const project = Project.committed({
      a: "1\n",
      b: "1\n",
      ".gitattributes": "a filter=One.x diff=d\nb filter=two\n",
    });
    const program = project.at("../program");
    project.write({ "../program": '#!/bin/sh\ntouch "$0.ran"\nexit 1\n' }, 0o755);
    project.write({ "inner/a": "1\n", "inner/.gitattributes": "a filter=inner\n" });
    for (const args of [["init"], ["add", "."], ["commit", "-m", "Inner"]]) project.git("-C", "inner", ...args);
    project.commitAll();
    project.git("-C", "inner", "config", "filter.inner.clean", program);
    symlinkSync(program, project.at(".git/hooks/post-index-change"));
    const keys = ["core.fsmonitor", "core.pager", "diff.external", "diff.d.command", "diff.d.textconv"];
    for (const key of [...keys, "filter.One.x.clean", "filter.two.process"]) project.git("config", key, program);
    project.git("config", "filter.two.required", "true");
    project.write({ a: "2\n", b: "2\n", "inner/a": "2\n" });

    const folder = await project.open();
    expect((await folder.changes("main")).total).toBe(2);
    for (const path of ["a", "b"]) expect((await folder.diff({ path })).hunks).toContain("+2");
    await folder.diff({ path: "inner" });
    await project.search("a");
    expect(existsSync(`${program}.ran`)).toBe(false);
    // Plain git does.
    expect(() => project.git("diff")).toThrow("git diff");
    expect(existsSync(`${program}.ran`)).toBe(true);
  });
});

describe("commit", () => {
  test("takes the chosen files, and leaves the rest as it was staged", async () => {
    const project = Project.committed({ a: "1\n", b: "1\n", old: "same\n", gone: "x\n" });
    project.git("mv", "old", "moved");
    project.write({ a: "2\n", b: "2\n", new: "n\n", later: "l\n" });
    project.git("add", "b");
    rmSync(project.at("gone"));
    const done = await (
      await project.open()
    ).commit({ message: "--amend\n\n#1 why", paths: ["a", "moved", "new", "gone"] });
    expect(project.git("log", "-1", "--format=%h %B").trim()).toBe(`${done.commit} --amend\n\n#1 why`);
    expect(project.git("status", "--short")).toBe("M  b\n?? later\n");
  });

  test("literal-names: odd names are listed, compared, read and committed one by one, from the first commit on", async () => {
    const project = new Project({ "other.txt": "", ...Object.fromEntries(ODD.map((name) => [name, "1\n"])) });
    project.git("init");
    const folder = await project.open();
    await folder.commit({ message: "First", paths: ODD });
    project.write(Object.fromEntries(ODD.map((name, index) => [name, `n${index}\n`])));
    for (const [index, path] of ODD.entries()) {
      expect((await folder.diff({ path })).hunks).toBe(`@@ -1 +1 @@\n-1\n+n${index}`);
      expect((await folder.entry(path)).entry).toMatchObject({ text: `n${index}\n` });
    }
    await folder.commit({ message: "Second", paths: ODD });
    expect(project.git("status", "--short")).toBe("?? other.txt\n");
  });

  test("of a removed path takes nothing that lies there now", async () => {
    const project = Project.committed({ ".env": "old\n", a: "same\n", staged: "1\n", dir: "file\n" });
    project.git("rm", "--cached", ".env");
    project.git("mv", "a", "b");
    rmSync(project.at("dir"));
    project.write({ ".gitignore": ".env\n", ".env": "secret\n", a: "unticked\n", staged: "2\n", "dir/x": "x\n" });
    project.git("add", "staged", "dir");
    const folder = await project.open();
    const body = { message: "Remove", paths: [".env", ".gitignore", "b", "dir"] };
    const before = project.git("status", "--short");
    project.write({ ".git/hooks/pre-commit": "#!/bin/sh\nexit 1\n" }, 0o755);
    await expect(folder.commit(body)).rejects.toThrow("Nothing was committed");
    expect(project.git("status", "--short")).toBe(before);

    rmSync(project.at(".git/hooks/pre-commit"));
    await folder.commit(body);
    expect(project.git("ls-tree", "-r", "--name-only", "HEAD")).toBe(".gitignore\nb\nstaged\n");
    expect(project.git("status", "--short")).toBe("A  dir/x\nM  staged\n?? a\n");
    expect(readFileSync(project.at(".env"), "utf8")).toBe("secret\n");
  });

  test.each([
    ["pre-commit", ["a", "new"], "Nothing was committed", " M a\nD  out\n?? new\n?? out\n"],
    ["post-commit", ["a", "new"], "2 files", "D  out\n?? out\n"],
    ["pre-commit", ["new", "out"], "Nothing was committed", " M a\nD  out\n?? new\n?? out\n"],
    ["post-commit", ["new", "out"], "2 files", " M a\n?? out\n"],
  ])("whose %s hook hangs over %j leaves no lock, and says what happened", async (hook, paths, said, status) => {
    const project = Project.committed({ a: "1\n", out: "o\n" });
    project.git("rm", "--cached", "out");
    project.write({ a: "2\n", new: "n\n" });
    project.write({ [`.git/hooks/${hook}`]: "#!/bin/sh\ntouch ../hangs\nexec sleep 60\n" }, 0o755);
    const folder = await project.open();
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => void vi.useRealTimers());
    const outcome = folder.commit({ message: "Try", paths }).then(({ files }) => `${files} files`, String);
    while (!existsSync(project.at("../hangs"))) await sleep(20);
    vi.advanceTimersByTime(10 * 60_000);
    expect(await outcome).toContain(said);
    expect(existsSync(project.at(".git/index.lock"))).toBe(false);
    expect(project.git("status", "--short")).toBe(status);
  });

  test.each<[string, (project: Project) => unknown]>([
    ["a", (project) => project.write({ a: "3\n" })],
    ["a", (project) => chmodSync(project.at("a"), 0o755)],
    ["a", (project) => rmSync(project.at("a"))],
    ["a", (project) => project.git("reset", "--soft", "HEAD~")],
    ["new", (project) => project.write({ new: "m\n" })],
    ["big", (project) => project.write({ big: Buffer.alloc(2 ** 21, 1) })],
    ["later", (project) => project.write({ later: "l\n" })],
  ])("is refused if %s has changed since it was seen (%#)", async (path, edit) => {
    const project = Project.committed({ a: "0\n" });
    project.write({ a: "1\n" });
    project.commitAll();
    project.write({ a: "2\n", new: "n\n", big: Buffer.alloc(2 ** 21) });
    const folder = await project.open();
    const seen = await versionsIn(folder);
    edit(project);
    const before = project.git("status", "--short");
    await expect(folder.commit({ message: "Try", seen })).rejects.toThrow(`: "${path}" changed after you looked`);
    expect(project.git("status", "--short")).toBe(before);
    await folder.commit({ message: "Try", seen: await versionsIn(folder) });
    expect(project.git("status", "--short")).toBe("");
  });

  test("is not refused for a file that was only touched or staged, or is not chosen", async () => {
    const project = Project.committed({ a: "1\n", b: "1\n" });
    project.write({ a: "2\n", b: "2\n", new: "n\n" });
    const folder = await project.open();
    const seen = await versionsIn(folder);
    project.write({ a: "2\n", b: "3\n" });
    project.git("add", "new");
    project.git("commit", "--only", "-m", "Other", "b");
    expect(await folder.commit({ message: "Try", paths: ["a", "new"], seen })).toMatchObject({ files: 2 });
  });

  test("that a hook refuses shows the hook's words and changes nothing", async () => {
    const project = Project.committed({ a: "1\n" });
    project.write({ a: "2\n", new: "n\n" });
    project.write({ ".git/hooks/pre-commit": "#!/bin/sh\necho lint failed\nexit 1\n" }, 0o755);
    await expect((await project.open()).commit({ message: "Try" })).rejects.toThrow(
      "Nothing was committed.\nlint failed",
    );
    expect(project.git("status", "--short")).toBe(" M a\n?? new\n");
  });

  test("waits for a conflict to be resolved, and then ends the merge", async () => {
    const project = Project.committed({ a: "1\n" });
    for (const branch of ["one", "two"]) {
      project.git("checkout", "-b", branch, "main");
      project.write({ a: `${branch}\n` });
      project.commitAll();
    }
    expect(() => project.git("merge", "one")).toThrow("git merge");
    const folder = await project.open();
    expect((await folder.changes()).files).toMatchObject([{ path: "a", status: "conflicted" }]);
    expect((await folder.diff({ path: "a" })).hunks).toContain("+<<<<<<<");
    await expect(folder.commit({ message: "Merge" })).rejects.toThrow("has a conflict");
    project.write({ a: "both\n" });
    project.git("add", "a");
    project.write({ notes: "unticked\n" });
    await expect(folder.commit({ message: "Merge", paths: ["notes"] })).rejects.toThrow('"a" is left out');
    await folder.commit({ message: "Merge", paths: ["a"] });
    expect(project.git("status", "--short")).toBe("?? notes\n");
    rmSync(project.at("notes"));
    expect(project.git("log", "-1", "--format=%p").split(" ")).toHaveLength(2);
    await expect(folder.commit({ message: "Merge" })).rejects.toThrow("no changes");
  });
});

describe("commit of many files", () => {
  const MANY = Array.from({ length: MOST_PATHSPECS + 1 }, (_, index) => `many/${index}`);
  const many = (text: string): Record<string, string> => Object.fromEntries(MANY.map((path) => [path, text]));

  /** Runs a command of the shell once, while git reads the files for the commit. */
  function whileStaging(project: Project, command: string): void {
    const once = `if test -n "$GIT_INDEX_FILE" && mkdir ../once 2>/dev/null; then unset GIT_INDEX_FILE; ${command}; fi; cat`;
    project.write({ ".git/info/attributes": "many/0 filter=meanwhile\n" });
    project.git("config", "filter.meanwhile.clean", once);
  }

  test("takes every kind of change, from the first commit on, and leaves the rest as it was staged", async () => {
    const project = new Project({ ...many("1\n"), old: "same\n", gone: "x\n", dir: "file\n", staged: "1\n", run: "" });
    project.git("init");
    const folder = await project.open();
    await folder.commit({ message: "First" });
    expect(project.git("status", "--short")).toBe("");

    project.git("mv", "old", "moved");
    for (const path of ["gone", "dir"]) rmSync(project.at(path));
    project.write({ ...many("2\n"), ...Object.fromEntries(ODD.map((name) => [name, name])) });
    project.write({ "dir/x": "y\n", staged: "2\n", later: "l\n", "inner/a": "a\n" });
    for (const args of [["init"], ["add", "."], ["commit", "-m", "Inner"]]) project.git("-C", "inner", ...args);
    chmodSync(project.at("run"), 0o755);
    symlinkSync("nowhere", project.at("link"));
    project.git("add", "staged");
    const paths = [...MANY, ...ODD, "moved", "gone", "dir", "dir/x", "run", "link", "inner/"];
    await folder.commit({ message: "Second", paths, seen: await versionsIn(folder) });
    expect(project.git("diff-files", "--name-only")).toBe("");
    expect(project.git("status", "--short")).toBe("M  staged\n?? later\n");
  });

  test("is refused for an edit that is made while git reads them", async () => {
    const project = Project.committed(many("1\n"));
    project.write(many("2\n"));
    const seen = await versionsIn(await project.open());
    whileStaging(project, "echo unseen > many/99");
    await expect((await project.open()).commit({ message: "Try", seen })).rejects.toThrow('"many/99" changed after');
    expect(project.git("log", "--format=%s")).toBe("Step\n");
    expect(project.git("diff", "--cached")).toBe("");
  });

  test("does not undo a commit that is made meanwhile", async () => {
    const project = Project.committed({ ...many("1\n"), other: "1\n" });
    project.write({ ...many("2\n"), other: "2\n" });
    whileStaging(project, "git commit -qm Other other </dev/null");
    await expect((await project.open()).commit({ message: "Try", paths: MANY })).rejects.toThrow("another commit");
    expect(project.git("show", "HEAD:other")).toBe("2\n");
  });

  test("leaves in the index what a hook has formatted, also if another git holds it for a moment", async () => {
    const project = Project.committed(many("1\n"));
    project.write(many("2\n"));
    const hooks = {
      ".git/hooks/pre-commit": "#!/bin/sh\necho formatted > many/7\ngit add many/7\n",
      ".git/hooks/post-commit": "#!/bin/sh\ntouch .git/index.lock\n(sleep 0.3; rm .git/index.lock) >/dev/null 2>&1 &\n",
    };
    project.write(hooks, 0o755);
    await (await project.open()).commit({ message: "All" });
    expect(project.git("show", "HEAD:many/7")).toBe("formatted\n");
    expect(project.git("status", "--short")).toBe("");
  });
});

describe("files", () => {
  test("are read outside git too, however they were saved", async () => {
    const wide = Buffer.from("\ufeffhé\n", "utf16le");
    const project = new Project({ bom: "\ufeffhé\n", wide, blob: BINARY, "src/a.png": BINARY, "node_modules/a": "" });
    execFileSync("mkfifo", [project.at("pipe")]);
    const folder = await project.open();
    const read = async (path: string): Promise<unknown> => (await folder.entry(path)).entry;
    expect(await folder.changes()).toMatchObject({ isRepository: false, files: [] });
    await expect(folder.commit({ message: "x" })).rejects.toThrow("git init");
    for (const path of ["bom", "wide"]) expect(await read(path)).toMatchObject({ kind: "text", text: "hé\n" });
    for (const path of ["blob", "pipe"]) expect(await read(path)).toMatchObject({ kind: "binary" });
    expect(await read("src/a.png")).toMatchObject({ kind: "picture", base64: "AQAC" });
    expect(await read("src")).toEqual({ kind: "folder", entries: [{ name: "a.png", isFolder: false }], total: 1 });
    await expect(read("nothing")).rejects.toMatchObject({ code: "not_found" });
    expect(await project.search("a")).toEqual(["src/a.png"]);
  });

  test("inside-only: a path that resolves outside the project is refused, by a link too", async () => {
    const project = Project.committed({ inside: "in\n", "../project-2/secret": "out\n" });
    symlinkSync("../project-2", project.at("out"));
    symlinkSync("../project-2/secret", project.at("link"));
    symlinkSync("inside", project.at("near"));
    const folder = await project.open();
    for (const path of ["..", "../project-2/secret", project.at("../project-2/secret"), "out", "out/secret", "link"])
      await expect(folder.entry(path), path).rejects.toMatchObject({ code: "forbidden" });
    await expect(folder.diff({ path: "../project-2/secret" })).rejects.toMatchObject({ code: "forbidden" });
    expect((await folder.diff({ path: "out/secret" })).hunks).toBe("");
    expect((await folder.diff({ path: "link" })).hunks).toBe("@@ -0,0 +1,1 @@\n+../project-2/secret");
    expect((await folder.entry("near")).entry).toMatchObject({ text: "in\n" });
  });

  test("of CodeTap's own are not shown, compared or committed, but a project among them is", async () => {
    const project = Project.committed({ "in/own/key.pem": "1\n", "in/own/work/a": "a\n" });
    project.write({ "in/own/key.pem": "2\n", "in/own/owner.token": "t\n", "in/own-not": "n\n" });
    symlinkSync("in/own", project.at("link"));
    const forbidden = { code: "forbidden" };
    for (const cwd of [".", "in/own", "in/own/work"]) {
      const folder = await project.open(cwd, "link");
      for (const path of ["in/own", "in/own/owner.token", "link/key.pem"])
        await expect(folder.entry(path), path).rejects.toMatchObject(forbidden);
      for (const path of ["in/own/key.pem", "in/own/owner.token", "in", "."])
        await expect(folder.diff({ path }), path).rejects.toMatchObject(forbidden);
      await expect(folder.diff({ path: "link", from: "in/own/key.pem" })).rejects.toMatchObject(forbidden);
      expect((await folder.changes()).files.map(({ path }) => path)).toEqual(["in/own-not", "link"]);
      expect(await project.search("token", cwd, "link")).toEqual([]);
    }
    const inside = await project.open("in/own/work", "link");
    expect((await inside.entry("in/own/work/a")).entry).toMatchObject({ text: "a\n" });
    await inside.commit({ message: "All" });
    expect(project.git("status", "--short")).toBe(" M in/own/key.pem\n?? in/own/owner.token\n");
  });

  test("are found by name first, from the session's folder, without the ignored and the deleted", async () => {
    const paths = ["app/cart/index.ts", "app/my-cart.ts", "app/Cart.tsx", "app/c/art.ts", "app/cart.old", "cart.md"];
    const project = Project.committed({
      ".gitignore": "*.log",
      ...Object.fromEntries(paths.map((path) => [path, ""])),
    });
    project.write({ "app/cart.log": "", "app/cart-new.ts": "" });
    rmSync(project.at("app/cart.old"));
    const found = await project.search("cart", "app");
    expect(found).toEqual(["Cart.tsx", "cart-new.ts", "my-cart.ts", "cart/index.ts", "c/art.ts"]);
    expect(await project.search("cart.m")).toEqual(["cart.md"]);
  });

  test("are found without their accents, however those are spelled", async () => {
    const names = ["résumé.md".normalize("NFC"), "old/résumé.md".normalize("NFD")];
    const project = new Project(Object.fromEntries(names.map((name) => [name, ""])));
    for (const query of ["resu", "RÉSU".normalize("NFC"), "résu".normalize("NFD")])
      expect(await project.search(query)).toEqual(names);
  });

  test("are found as soon as they are made, and no longer once they are gone or ignored", async () => {
    const project = Project.committed({ ".gitignore": "*.log\nbuilt/\n", "src/zz-old": "", "gone/deep/zz-gone": "" });
    project.write({ "logs/a.log": "" });
    mkdirSync(project.at("empty/inner"), { recursive: true });
    // Every folder then looks long unchanged, so only its time of change can tell.
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 60_000 });
    onTestFinished(() => void vi.useRealTimers());
    const search = async (): Promise<string[]> => (await project.search("zz")).toSorted();
    expect(await search()).toEqual(["gone/deep/zz-gone", "src/zz-old"]);
    const made = [":zz", "empty/inner/zz", "logs/zz", "new/deep/zz", "src/zz-new"];
    project.write(Object.fromEntries([...made, "src/zz.log", "built/zz"].map((path) => [path, ""])));
    for (const path of ["src/zz-old", "gone"]) rmSync(project.at(path), { recursive: true });
    expect(await search()).toEqual(made);
    project.write({ "src/.gitignore": "zz-new\n" });
    expect(await search()).toEqual(made.slice(0, -1));
    project.write({ ".gitignore": "*.log\n" });
    expect(await search()).toContain("built/zz");
  });
});
