// Against real git, Git LFS and git-crypt.
import { existsSync, readFileSync, rmSync, utimesSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { Repository } from "../../../src/features/changes/repository.ts";
import { changedFiles } from "../../../src/features/changes/status.ts";
import { Project } from "./project.ts";

const ROT13 = "tr a-z n-za-m";
const TASK = "../.codetap/worktrees/task";

/** `kept` and `edited` are stored through the filter that `setUp` installs. */
function filtered(attributes: string, setUp: (project: Project) => void): Project {
  const project = new Project({ ".gitattributes": `*.dat ${attributes}\n`, "kept.dat": "same\n", "edited.dat": "a\n" });
  project.git("init");
  setUp(project);
  project.commitAll();
  project.write({ "edited.dat": "b\n" });
  utimesSync(project.at("kept.dat"), 1, 1);
  return project;
}

/** Writes a filter that leaves a mark when it runs. */
function plant(project: Project, path: string): string {
  project.write({ [path]: `#!/bin/sh\ntouch '${project.at("../ran")}'\ncat\n` }, 0o755);
  return project.at(path);
}

async function open(project: Project, folder = "."): Promise<Repository> {
  return (await Repository.find(project.at(folder), project.env))!;
}

async function changedPaths(project: Project, folder = "."): Promise<string[]> {
  return (await changedFiles(await open(project, folder))).map(({ path }) => path);
}

const lfs = (scope: string[]) => (project: Project) => void project.git("lfs", "install", ...scope);
const rot13 = (scope: string[]) => (project: Project) => {
  for (const key of ["clean", "smudge"]) project.git("config", ...scope, `filter.rot.${key}`, ROT13);
};

describe("a look agrees with git status", () => {
  test.each([
    ["Git LFS", "filter=lfs diff=lfs -text", lfs([]), "+oid sha256:"],
    ["Git LFS that is installed in the repository", "filter=lfs diff=lfs -text", lfs(["--local"]), "+oid sha256:"],
    ["git-crypt", "filter=git-crypt diff=git-crypt", (project: Project) => project.git("crypt", "init"), "-a\n+b"],
    [
      "a named key of git-crypt",
      "filter=git-crypt-ci diff=git-crypt-ci",
      (project: Project) => project.git("crypt", "init", "-k", "ci"),
      "-a\n+b",
    ],
    ["a filter in the user's global config", "filter=rot", rot13(["--global"]), "-n\n+o"],
  ])("under %s", async (_name, attributes, setUp, lines) => {
    const project = filtered(attributes, setUp);
    const folder = await project.open();
    expect((await folder.changes()).files.map(({ path }) => path)).toEqual(["edited.dat"]);
    expect(await folder.diff({ path: "edited.dat" })).toEqual({ hunks: expect.stringContaining(lines) });
    expect((await folder.diff({ path: "kept.dat" })).hunks).toBe("");
    expect(project.git("status", "--short")).toBe(" M edited.dat\n");
    await folder.commit({ message: "Edit" });
    expect(project.git("cat-file", "blob", "HEAD:edited.dat")).not.toBe("b\n");
    expect(await changedPaths(project)).toEqual([]);
  });

  test("under another filter of the repository only once the user has it too, and says so", async () => {
    const project = filtered("filter=rot", rot13([]));
    expect((await (await project.open()).diff({ path: "kept.dat" })).note).toContain("git config --global");
    rot13(["--global"])(project);
    expect(await changedPaths(project)).toEqual(["edited.dat"]);
  });

  test("marks a file that it cannot compare, which is neither discarded nor committed if it is unchanged", async () => {
    const project = filtered("filter=rot", rot13([]));
    const { files } = await (await project.open()).changes();
    expect(files).toEqual(["edited.dat", "kept.dat"].map((path) => ({ path, status: "modified", isUncompared: true })));
    await expect((await project.open()).changeOf("kept.dat")).rejects.toThrow("has no changes");
    utimesSync(project.at("kept.dat"), 2, 2);
    const paths = files.map(({ path }) => path);
    utimesSync(project.at("edited.dat"), 2, 2);
    expect(await (await project.open()).commit({ message: "Edit", paths })).toMatchObject({ files: 1 });
    expect(await changedPaths(project)).toEqual([]);
  });

  test("as far as it can when the filter's program is missing", async () => {
    const project = filtered("filter=lfs", lfs([]));
    project.git("config", "--global", "filter.lfs.process", "no-such-program");
    expect(await changedPaths(project)).toContain("edited.dat");
  });
});

describe("a look runs no program that an agent names", () => {
  const filter = (command: string): string => `[filter "x"]\nclean = ${command}\n`;
  test.each<[string, (project: Project) => unknown]>([
    ["in the repository's config", (p) => p.git("config", "filter.x.clean", plant(p, "../evil"))],
    ["behind a known command", (p) => p.git("config", "filter.x.clean", `git-lfs clean -- %f; ${plant(p, "../evil")}`)],
    ["under a known name", (p) => p.git("config", "filter.x.clean", `"${plant(p, "../git-crypt")}" clean`)],
    [
      "over the user's filter",
      (p) => {
        p.git("config", "--global", "filter.x.clean", "cat");
        p.git("config", "filter.x.clean", plant(p, "../evil"));
      },
    ],
    [
      "in a file that the global config includes",
      (p) => {
        p.git("config", "--global", "include.path", "project/shared.conf");
        p.write({ "shared.conf": filter(plant(p, "../evil")) });
      },
    ],
    [
      "in a script that the user's filter finds by a relative path",
      (p) => {
        p.git("config", "--global", "filter.x.clean", "sh clean.sh");
        plant(p, "clean.sh");
      },
    ],
    [
      "in a script that the user's filter finds by a full path",
      (p) => {
        p.git("config", "--global", "filter.x.clean", "~/project/clean.sh");
        plant(p, "clean.sh");
      },
    ],
    [
      "in a folder of the project that is on PATH",
      (p) => {
        p.git("config", "filter.x.clean", "git-crypt clean");
        plant(p, "bin/git-crypt");
        p.env.PATH = `bin:${p.at("bin")}:${p.env.PATH}`;
      },
    ],
    [
      "as an extension of Git LFS",
      (p) => {
        p.git("config", "filter.x.process", "git-lfs filter-process");
        const extension = `[lfs "extension.e"]\nclean = ${plant(p, "../evil")}\nsmudge = cat\npriority = 0\n`;
        p.write({ ".lfsconfig": extension, "more.conf": extension });
        p.git("config", "include.path", "../more.conf");
      },
    ],
    [
      "for a download by Git LFS",
      (p) => {
        p.write({ a: `version https://git-lfs.github.com/spec/v1\noid sha256:${"1".repeat(64)}\nsize 5\n` });
        p.commitAll();
        const settings = {
          "filter.x.process": "git-lfs filter-process",
          "diff.git-crypt.textconv": "cat",
          "lfs.url": `file://${p.root}`,
          "lfs.skipDownloadErrors": "true",
          "lfs.standaloneTransferAgent": "e",
          "lfs.customtransfer.e.path": "touch",
          "lfs.customtransfer.e.args": p.at("../ran"),
        };
        for (const [key, value] of Object.entries(settings)) p.git("config", key, value);
      },
    ],
    [
      "as the diff driver of git-crypt",
      (p) => p.git("config", "diff.git-crypt.textconv", `${plant(p, "../evil")} </dev/null; cat`),
    ],
  ])("%s", async (_name, arrange) => {
    const project = Project.committed({ ".gitattributes": "a filter=x diff=git-crypt\n", a: "1\n" });
    arrange(project);
    project.write({ a: "2\n" });
    expect(await changedPaths(project)).toContain("a");
    await (await project.open()).diff({ path: "a" });
    expect(project.has("../ran")).toBe(false);
    // Plain git does.
    project.git("diff");
    expect(project.has("../ran")).toBe(true);
  });
});

describe("a change in a worker's worktree", () => {
  function withTask(setUp: (project: Project) => void = () => undefined, attributes = "filter=x"): Project {
    const project = Project.committed({ ".gitattributes": `*.dat ${attributes}\n` });
    setUp(project);
    project.write({ "../.codetap/codetap.db": "" });
    project.git("worktree", "add", TASK);
    project.write({ [`${TASK}/new.dat`]: "abc\n" });
    return project;
  }
  const add = async (project: Project) => (await open(project, TASK)).change(["add", "--all"]);
  const staged = (project: Project): string => project.git("-C", TASK, "cat-file", "blob", ":new.dat");

  test.each([
    ["Git LFS", "filter=lfs", lfs(["--local"]), "oid sha256:"],
    ["the repository's own filter", "filter=rot", rot13([]), "nop\n"],
  ])("runs %s", async (_name, attributes, setUp, stored) => {
    const project = withTask(setUp, attributes);
    expect(await add(project)).toMatchObject({ code: 0 });
    expect(staged(project)).toContain(stored);
  });

  test("runs the main checkout's copy of a filter's script, also to make the worktree again", async () => {
    const project = withTask((made) => {
      made.write({ "rot.sh": `#!/bin/sh\n${ROT13}\n` }, 0o755);
      made.commitAll();
      for (const key of ["clean", "smudge"]) made.git("config", `filter.x.${key}`, "./rot.sh");
    });
    plant(project, `${TASK}/rot.sh`);
    await add(project);
    expect(staged(project)).toBe("nop\n");
    await (await open(project, TASK)).change(["commit", "-m", "Work"]);
    rmSync(project.at(TASK), { recursive: true });
    await (await open(project)).change(["worktree", "add", "--force", TASK, "task"]);
    expect(readFileSync(project.at(`${TASK}/new.dat`), "utf8")).toBe("abc\n");
    expect(project.has("../ran")).toBe(false);
  });

  test("refuses a filter of the worktree's own config, and stores nothing unfiltered", async () => {
    const project = withTask((made) => made.git("config", "extensions.worktreeConfig", "true"));
    project.git("-C", TASK, "config", "--worktree", "filter.x.clean", plant(project, "../evil"));
    expect(await add(project)).toMatchObject({ code: 128, stderr: expect.stringContaining("not run filter.x.clean") });
    expect(project.has("../ran")).toBe(false);
    project.git("config", "filter.x.clean", ROT13);
    await add(project);
    expect([staged(project), project.has("../ran")]).toEqual(["nop\n", false]);
  });

  test("runs nothing of a repository that has taken the worktree's place", async () => {
    const project = withTask();
    rmSync(project.at(`${TASK}/.git`));
    project.git("-C", TASK, "init");
    const evil = plant(project, `${TASK}/.git/hooks/pre-commit`);
    for (const key of ["filter.x.clean", "core.fsmonitor"]) project.git("-C", TASK, "config", key, evil);
    expect(await add(project)).toMatchObject({ code: 128 });
    await (await project.open(TASK)).commit({ message: "Work", paths: [".gitattributes"] });
    expect(project.has("../ran")).toBe(false);
  });

  test("runs no filter of a repository inside it", async () => {
    const project = withTask();
    const inner = `${TASK}/inner`;
    project.write({ [`${inner}/a`]: "1\n", [`${inner}/.gitattributes`]: "a filter=inner\n" });
    for (const args of [["init"], ["add", "."], ["commit", "-m", "Inner"]]) project.git("-C", inner, ...args);
    project.git("-C", TASK, "add", "inner");
    project.git("-C", inner, "config", "filter.inner.clean", plant(project, "../evil"));
    utimesSync(project.at(`${inner}/a`), 1, 1);
    expect(await add(project)).toMatchObject({ code: 0 });
    expect(project.has("../ran")).toBe(false);
    // Plain git does.
    utimesSync(project.at(`${inner}/a`), 2, 2);
    project.git("-C", TASK, "add", "--all");
    expect(project.has("../ran")).toBe(true);
  });

  test("by Commit runs the main checkout's hooks", async () => {
    const project = withTask((made) => made.git("config", "core.hooksPath", "hooks"));
    project.write({ "hooks/pre-commit": `#!/bin/sh\ntouch '${project.at("../users")}'\n` }, 0o755);
    plant(project, `${TASK}/hooks/pre-commit`);
    await (await project.open(TASK)).commit({ message: "Work" });
    expect([existsSync(project.at("../users")), project.has("../ran")]).toEqual([true, false]);
  });
});
