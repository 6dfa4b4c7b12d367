// Against real git.
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { gitFoldersOf, writtenCommitOf } from "../../../src/platform/git-layout.ts";
import { locate, mainWorkTreeOf, topOf, workTreesOf } from "../../../src/platform/git.ts";
import { findExecutable } from "../../../src/platform/programs.ts";
import { Project } from "../changes/project.ts";

const [major = 0, minor = 0] = (execFileSync("git", ["version"], { encoding: "utf8" }).match(/\d+/g) ?? []).map(Number);
const hasReftables = major > 2 || minor >= 45;

/** Counts the times that the code under test starts git. */
function countGits(project: Project): () => number {
  const script = `#!/bin/sh\nprintf x >>'${project.at("../count")}'\nexec '${findExecutable("git", project.env.PATH)}' "$@"\n`;
  project.write({ "../bin/git": script, "../count": "" }, 0o755);
  vi.stubEnv("PATH", project.at("../bin"));
  onTestFinished(() => void vi.unstubAllEnvs());
  return () => readFileSync(project.at("../count")).length;
}

test("the commit that is checked out is read from a file only where git would give the same", () => {
  const project = Project.bare("../p/.bare");
  const git = (...args: string[]): string => project.git("-C", "../p/feat", ...args).trim();
  const written = (): string | undefined => writtenCommitOf(gitFoldersOf(project.at("../p/feat"))!);
  git("commit", "--allow-empty", "-m", "More");
  expect(written()).toBe(git("rev-parse", "HEAD"));
  git("pack-refs", "--all");
  expect(written()).toBeUndefined();
  git("checkout", "--detach", "HEAD~");
  expect(written()).toBe(git("rev-parse", "HEAD"));
});

describe("a bare repository and its worktrees", () => {
  test.each([
    ["p/.bare, with a .git file", "../p/.bare", true, "../p"],
    ["p/.bare", "../p/.bare", false, "../p"],
    ["p/.git", "../p/.git", false, "../p"],
    ["p.git", "../p.git", false, "../p.git"],
  ])("are one project as %s", async (_name, bare, hasPointer, folder) => {
    const project = Project.bare(bare);
    if (hasPointer) project.write({ "../p/.git": "gitdir: ./.bare\n" });
    const [path, main, feat] = [project.at(folder), project.at("../p/main"), project.at("../p/feat")];
    expect([main, `${feat}/src`, path].map(locate)).toEqual(
      ["main", "feat", null].map((branch) => ({ project: { path, name: "p" }, branch })),
    );
    expect([topOf(`${feat}/src`), mainWorkTreeOf(path)]).toEqual([feat, main]);
    expect(workTreesOf(path).toSorted()).toEqual([feat, main]);
    expect(await (await project.open("../p/feat")).changes()).toMatchObject({ root: feat, branch: "feat" });
    await expect((await project.open(folder)).changes()).rejects.toThrow(`Start a session in ${main}`);
  });

  test("have a checkout of the user's, and never a task's", async () => {
    const project = Project.bare("../p/.bare");
    const path = project.at("../p");
    rmSync(project.at("../p/main"), { recursive: true });
    project.write({ "../.codetap/codetap.db": "" });
    project.git("-C", "../p/.bare", "worktree", "add", "--force", project.at("../.codetap/worktrees/task"), "main");
    expect(mainWorkTreeOf(path)).toBe(project.at("../p/feat"));
    rmSync(project.at("../p/feat"), { recursive: true });
    expect(mainWorkTreeOf(path)).toBe(path);
    await expect((await project.open("../p")).changes()).rejects.toThrow("git worktree add");
  });

  test("cost one git, however often they are located", () => {
    const project = Project.bare("../p/.bare");
    const gits = countGits(project);
    for (let row = 0; row < 50; row++) for (const folder of [".", "../p/main", "../p/feat"]) locate(project.at(folder));
    expect(gits()).toBe(1);
  });
});

test("an ordinary repository is its own checkout, and a submodule is a project of its own", () => {
  const project = Project.committed({ a: "1\n" });
  project.git("worktree", "add", "../feat");
  project.git("-c", "protocol.file.allow=always", "submodule", "add", project.root, "inner");
  expect(mainWorkTreeOf(project.root)).toBe(project.root);
  expect(locate(project.at("../feat"))).toEqual({ project: { path: project.root, name: "project" }, branch: "feat" });
  expect(locate(project.at("inner"))).toEqual({
    project: { path: project.at("inner"), name: "inner" },
    branch: "main",
  });
});

test.runIf(hasReftables)(
  "a reftable repository shows its real branch, and git is asked again only after a change",
  () => {
    const project = new Project({ a: "1\n" });
    project.git("init", "--ref-format=reftable");
    const gits = countGits(project);
    expect(locate(project.root).branch).toBe("main");
    project.commitAll();
    const before = gits();
    expect([locate(project.root).branch, locate(project.root).branch, gits() - before]).toEqual(["main", "main", 1]);
    project.git("worktree", "add", "../feat");
    project.git("switch", "-c", "next");
    expect([locate(project.root).branch, locate(project.at("../feat")).branch]).toEqual(["next", "feat"]);
    project.git("-C", "../feat", "switch", "--detach");
    expect(locate(project.at("../feat")).branch).toBe(project.git("rev-parse", "HEAD").slice(0, 7));
  },
);

test("a repository that this git cannot read has no branch, and Changes says why", async () => {
  const project = Project.committed({ a: "1\n" });
  project.write({
    ".git/HEAD": "ref: refs/heads/.invalid\n",
    ".git/config": "[core]\nrepositoryformatversion = 1\n[extensions]\nrefstorage = future\n",
  });
  expect(locate(project.at("src"))).toEqual({ project: { path: project.root, name: "project" }, branch: null });
  await expect(project.open()).rejects.toThrow("refstorage");
});
