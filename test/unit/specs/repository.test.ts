// Which repository an approval belongs to.
import fs, { mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { repositoryId } from "../../../src/platform/repository-id.ts";
import { Database } from "../../../src/platform/sqlite/database.ts";
import { MIGRATIONS } from "../../../src/platform/sqlite/migrations.ts";
import { png } from "../../support/uploads.ts";
import { Project } from "../changes/project.ts";
import { landingOf, openSpecs } from "./support.ts";

const ID = "001-sign-in";
const CRITERIA = [{ text: "It runs", command: "true" }];
const TEXT = "---\ntitle: Sign in\n---\n\n## Acceptance criteria\n\n- It runs\n  - Check: `true`\n";
const FILES = { [`specs/${ID}/spec.md`]: TEXT, [`specs/${ID}/a.png`]: png(3) };

async function approved() {
  const project = Project.committed(FILES);
  const specs = openSpecs(project);
  const here = await specs.in(project.root);
  here.approve(ID, here.get(ID).hash);
  await here.check(ID, { env: project.env, signal: new AbortController().signal });
  specs.taskLanded(project.root, ID, landingOf("a", { true: "passed" }));
  project.commitAll();
  return { project, specs };
}

/** The old one is deleted first, so that the new `.git` may get its inode. */
function replaceWithClone(project: Project): void {
  project.git("clone", "--bare", ".", "../origin.git");
  rmSync(project.root, { recursive: true });
  mkdirSync(project.root);
  project.git("clone", "../origin.git", ".");
}

/** Stores an approval and its check as release 0.1.0 did. */
function storeByPath({ home, root }: Project): void {
  const db = new Database(join(home, "codetap.db"), MIGRATIONS.slice(0, 10));
  const copy = { id: ID, title: "Sign in", text: TEXT, criteria: CRITERIA, attachments: [], root, hash: "h", at: 1 };
  db.run("INSERT INTO specs VALUES (?, ?, ?)", root, ID, JSON.stringify({ ...copy, status: "done" }));
  const check = { state: "passed", startedAt: 1, criteria: CRITERIA };
  db.run("INSERT INTO spec_checks VALUES (?1, ?2, ?1, ?3)", root, ID, JSON.stringify(check));
  db.close();
}

test("a repository keeps its id through git's own work", () => {
  const project = Project.committed(FILES);
  const id = repositoryId(project.root);
  for (const step of ["commit --amend -m New", "remote add origin x", "worktree add ../tree", "gc", "init"])
    project.git(...step.split(" "));
  expect(repositoryId(project.root)).toBe(id);
  expect(repositoryId(project.at("gone"))).not.toBe(repositoryId(project.at("gone too")));
});

test("a clone that takes a repository's path has none of its approvals or results", async () => {
  const { project, specs } = await approved();
  replaceWithClone(project);
  expect((await specs.in(project.root)).get(ID)).toMatchObject({ status: "draft", check: undefined, landings: [] });
  expect(() => specs.approved(project.root, ID)).toThrow("not approved");
});

test.each([true, false])(
  "with no creation times a new clone has another id; with git's template: %s",
  (hasTemplate) => {
    const { lstatSync } = fs;
    // The worst case: every file has the same inode, too.
    const spy = vi.spyOn(fs, "lstatSync").mockImplementation((path, options) => {
      const stats = lstatSync(path, options);
      return stats && Object.assign(stats, { birthtimeNs: 0n, ino: 1n });
    });
    onTestFinished(() => spy.mockRestore());
    const project = Project.committed(FILES);
    if (!hasTemplate) rmSync(project.at(".git/description"));
    const id = repositoryId(project.root);
    for (const step of ["commit --amend -m New", "remote add other x", "gc", "init"]) project.git(...step.split(" "));
    expect(repositoryId(project.root)).toBe(id);
    replaceWithClone(project);
    expect(repositoryId(project.root)).not.toBe(id);
  },
);

test("approvals and results follow a moved repository, and nothing is read from its old path", async () => {
  const { project, specs } = await approved();
  const moved = project.at("../moved");
  renameSync(project.root, moved);
  mkdirSync(project.root);
  project.git("clone", moved, ".");
  expect((await specs.in(project.root)).get(ID).status).toBe("draft");
  expect((await specs.in(moved)).get(ID)).toMatchObject({
    status: "done",
    edited: false,
    check: { state: "passed" },
    landings: [{ taskId: "a" }],
  });
  expect(specs.approved(moved, ID)).toMatchObject({
    root: moved,
    attachments: [{ path: join(moved, "specs", ID, "a.png") }],
  });
});

test("a spec is not read from a clone that stands where its worktree was", async () => {
  const project = Project.committed({ "a.txt": "a" });
  const specs = openSpecs(project);
  const inTree = Object.fromEntries(Object.entries(FILES).map(([path, content]) => [`../tree/${path}`, content]));
  project.git("worktree", "add", "../tree");
  project.write(inTree);
  const tree = await specs.in(project.at("../tree"));
  tree.approve(ID, tree.get(ID).hash);
  expect((await specs.in(project.root)).list()).toHaveLength(1);

  project.git("worktree", "remove", "--force", "../tree");
  project.git("clone", ".", "../tree");
  project.write(inTree);
  expect((await specs.in(project.root)).list()).toEqual([]);
  expect(specs.approved(project.root, ID).attachments).toEqual([]);
});

test("an approval of 0.1.0 still holds, and from then on belongs to the repository", async () => {
  const project = Project.committed(FILES);
  storeByPath(project);
  const specs = openSpecs(project);
  project.git("worktree", "add", "../tree");
  expect(specs.approved(project.at("../tree"), ID).criteria).toEqual(CRITERIA);
  expect((await specs.in(project.root)).get(ID)).toMatchObject({ status: "done", check: { state: "passed" } });
  renameSync(project.root, project.at("../moved"));
  expect(specs.approved(project.at("../moved"), ID).status).toBe("done");
});

test("an approval of 0.1.0 does not go to a clone that was made after the upgrade", async () => {
  const project = Project.committed(FILES);
  storeByPath(project);
  const specs = openSpecs(project);
  replaceWithClone(project);
  expect((await specs.in(project.root)).get(ID).status).toBe("draft");
});
