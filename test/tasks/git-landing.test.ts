import { chmodSync, existsSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { CONFLICT_NOTE } from "../../src/features/tasks/git/conflicts.ts";
import { openPullRequest } from "../../src/features/tasks/git/pull-request.ts";
import { beginResolving, endResolving } from "../../src/features/tasks/git/work.ts";
import type { GitHub } from "../support/github.ts";
import { Project } from "../unit/changes/project.ts";
import { onGitHub } from "./shop.ts";
import { TaskSite } from "./site.ts";

describe("a merge", () => {
  test("commits what is uncommitted, moves the checkout forward, and can be taken twice", async () => {
    const site = await TaskSite.create();
    site.write({ "a.txt": "two\n", "-new file.txt": "new\n" });
    site.project.write({ "notes.txt": "mine, untracked\n" });
    const landed = await site.land();

    expect(site.project.git("log", "--format=%H %s").split("\n")[0]).toBe(`${landed.commit} The work`);
    expect([site.inMain("a.txt"), site.inMain("-new file.txt")]).toEqual(["two\n", "new\n"]);
    expect([site.project.git("status", "--porcelain"), site.git("status", "--porcelain")]).toEqual([
      "?? notes.txt\n",
      "",
    ]);
    const after = site.state();
    expect(await site.land()).toEqual(landed);
    expect(site.state()).toEqual(after);
  });

  test("joins a base that has moved on, also one that is not checked out", async () => {
    const site = await TaskSite.create();
    site.write({ "a.txt": "two\n" });
    site.project.write({ "b.txt": "theirs\n" });
    site.project.commitAll();
    site.project.git("switch", "-c", "elsewhere");
    site.project.write({ "a.txt": "dirty, but not on the base\n" });
    expect(await site.land()).toMatchObject({ fork: site.startCommit });

    expect(site.project.git("log", "-1", "--format=%s", "main")).toBe(`Merge branch '${site.branch}'\n`);
    expect(["a.txt", "b.txt"].map((name) => site.project.git("show", `main:${name}`))).toEqual(["two\n", "theirs\n"]);
    expect(site.inMain("a.txt")).toBe("dirty, but not on the base\n");
  });

  const obstacles: [string, (project: Project) => void, object][] = [
    [
      "a conflict",
      (project) => (project.write({ "a.txt": "theirs\n" }), project.commitAll()),
      { kind: "conflict", files: ["a.txt"] },
    ],
    [
      "an edit of the same file in the checkout",
      (project) => project.write({ "a.txt": "mine\n" }),
      { kind: "dirty", files: ["a.txt"] },
    ],
    [
      "an untracked file in the way",
      (project) => project.write({ "c.txt": "mine\n" }),
      { kind: "dirty", files: ["c.txt"] },
    ],
    [
      "an ignored file in the way",
      (project) => project.write({ "c.txt": "mine\n", ".gitignore": "c.txt\n" }),
      { kind: "dirty", files: ["c.txt"] },
    ],
  ];
  test.each(obstacles)("changes nothing for %s", async (_, spoil, obstacle) => {
    const site = await TaskSite.create();
    site.write({ "a.txt": "two\n", "c.txt": "new\n" });
    site.git("add", "a.txt");
    spoil(site.project);
    const before = site.state();
    await expect(site.land()).rejects.toMatchObject({ code: "conflict", obstacle });
    expect(site.state()).toEqual(before);
  });

  test("is not held up by an edit that it does not touch, such as a spec's status line, staged or not", async () => {
    const site = await TaskSite.create(Project.committed({ "specs/001-it/spec.md": "draft\n", "b.txt": "one\n" }));
    site.write({ "a.txt": "two\n" });
    site.project.write({ "specs/001-it/spec.md": "approved\n", "b.txt": "staged\n" });
    site.project.git("add", "b.txt");
    await site.land();
    expect([site.inMain("a.txt"), site.inMain("specs/001-it/spec.md")]).toEqual(["two\n", "approved\n"]);
    expect(site.project.git("status", "--porcelain")).toBe("M  b.txt\n M specs/001-it/spec.md\n");
  });

  test("takes no file that it deletes for one that is in the way", async () => {
    const project = Project.committed({ "shared/a.txt": "one\n" });
    symlinkSync("shared", project.at("docs"));
    project.commitAll();
    const site = await TaskSite.create(project);
    rmSync(join(site.folder, "docs"));
    site.write({ "docs/a.txt": "its own\n" });
    await site.land();
    expect([site.inMain("docs/a.txt"), site.inMain("shared/a.txt")]).toEqual(["its own\n", "one\n"]);
  });

  test("runs the commit hooks, and one that refuses changes nothing", async () => {
    const site = await TaskSite.create();
    site.write({ "c.txt": "new\n" });
    site.project.write({ ".git/hooks/pre-commit": "#!/bin/sh\necho lint says no; exit 1\n" }, 0o755);
    const before = site.state();
    await expect(site.land()).rejects.toThrow("lint says no");
    expect(site.state()).toEqual(before);
  });

  test("runs the main checkout's hooks, and not those that the worker has written", async () => {
    const site = await TaskSite.create();
    const { project } = site;
    project.git("config", "core.hooksPath", ".hooks");
    const hook = (name: string) => `#!/bin/sh\ntouch "${project.home}/${name}"\n`;
    project.write({ ".git/info/exclude": ".hooks\n", ".hooks/pre-commit": hook("users") }, 0o755);
    site.write({ "c.txt": "new\n", ".hooks/pre-commit": hook("workers") });
    chmodSync(join(site.folder, ".hooks/pre-commit"), 0o755);
    await site.land();
    expect(["users", "workers"].map((name) => existsSync(join(project.home, name)))).toEqual([true, false]);
  });

  test("is refused while a repository inside the worktree holds work, which also counts as unsaved", async () => {
    const site = await TaskSite.create();
    site.git(
      "-c",
      "protocol.file.allow=always",
      "submodule",
      "add",
      Project.committed({ "x.txt": "one\n" }).root,
      "sub",
    );
    site.commitAll("Add a submodule");
    site.git("init", "clone");
    site.write({ "sub/x.txt": "two\n", "clone/y.txt": "new\n" });
    await expect(site.land()).rejects.toMatchObject({ obstacle: { kind: "refused", files: ["clone/", "sub/"] } });
    expect(await site.unsaved()).toMatchObject({ edited: ["sub/"], untracked: ["clone/"] });

    rmSync(join(site.folder, "clone"), { recursive: true });
    site.write({ "sub/x.txt": "one\n" });
    await site.land();
    await (await site.open()).remove(false);
    expect(existsSync(site.folder)).toBe(false);
  });

  test("runs nothing of a repository that the worker has pointed its worktree at", async () => {
    const site = await TaskSite.create();
    const other = Project.committed({ "x.txt": "one\n" });
    other.git("switch", "-c", site.branch);
    other.git("config", "filter.own.clean", `touch ${site.project.home}/ran`);
    site.write({ ".git": `gitdir: ${other.at(".git")}\n`, ".gitattributes": "* filter=own\n" });
    await expect(site.land()).rejects.toThrow("belongs to another repository");
    expect(site.project.has("../ran")).toBe(false);
  });

  test("says so when there is nothing to land, or the worker has left its branch", async () => {
    const site = await TaskSite.create();
    await expect(site.land()).rejects.toThrow("nothing to land");
    site.git("switch", "--detach");
    site.write({ "c.txt": "new\n" });
    await expect(site.land()).rejects.toThrow("has left the task's branch");
  });

  test("takes the commits of a worktree that was deleted by hand", async () => {
    const site = await TaskSite.create();
    site.write({ "c.txt": "new\n" });
    site.commitAll("Saved");
    rmSync(site.folder, { recursive: true });
    await site.land();
    expect(site.inMain("c.txt")).toBe("new\n");
  });
});

describe("a conflict that goes to the worker", () => {
  async function conflicted(): Promise<{ site: TaskSite; files: string[] }> {
    const site = await TaskSite.create();
    site.write({ "a.txt": "ours\n" });
    site.project.write({ "a.txt": "theirs\n", "b.txt": "theirs\n" });
    site.project.commitAll();
    return { site, files: await beginResolving(await site.open(), [], "The work") };
  }

  test("needs only an edit, and the diff then holds only the task's own work", async () => {
    const { site, files } = await conflicted();
    expect(files).toEqual(["a.txt"]);
    expect(await beginResolving(await site.open(), files, "Again")).toEqual(files);
    expect(await endResolving(await site.open(), files)).toEqual(files);

    site.write({ "a.txt": "both\n" });
    expect(await endResolving(await site.open(), files)).toEqual([]);
    expect(await (await site.open()).changed("main")).toEqual({ files: 1, added: 1, removed: 1 });
    const before = site.project.git("rev-parse", "main");
    await site.land(files);
    expect(site.project.git("rev-parse", "main^1")).toBe(before);
    expect([site.inMain("a.txt"), site.inMain("b.txt")]).toEqual(["both\n", "theirs\n"]);
    expect(site.git("status", "--porcelain")).toBe("");
  });

  test("runs the main checkout's copy of the user's merge driver, and not the worker's", async () => {
    const project = Project.committed({
      "a.txt": "one\n",
      ".gitattributes": "a.txt merge=join\n",
      "join.sh": 'cat "$1" "$3" >> "$2"\n',
    });
    project.git("config", "merge.join.driver", `sh ./join.sh %O "%A" '%B'`);
    const site = await TaskSite.create(project);
    site.write({ "a.txt": "ours\n", "join.sh": 'echo "the worker\'s program" > "$2"\n' });
    project.write({ "a.txt": "theirs\n" });
    project.commitAll();

    expect(await beginResolving(await site.open(), [], "The work")).toEqual([]);
    expect(readFileSync(join(site.folder, "a.txt"), "utf8")).toBe("ours\none\ntheirs\n");
  });

  test("cannot land with its markers, even once they are committed", async () => {
    const { site, files } = await conflicted();
    site.commitAll("Resolved, or so it says");
    await expect(site.land(files)).rejects.toMatchObject({ obstacle: { kind: "conflict", files } });
    expect(site.inMain("a.txt")).toBe("theirs\n");
  });

  async function withoutMarkers(): Promise<TaskSite> {
    const site = await TaskSite.create();
    site.write({ "a.txt": "\0ours", "b.txt": "ours\n" });
    site.project.write({ "a.txt": "\0theirs" });
    rmSync(site.project.at("b.txt"));
    site.project.commitAll();
    return site;
  }

  test("in a binary or deleted file stays open until the worker deletes the list of those", async () => {
    const site = await withoutMarkers();
    const files = await beginResolving(await site.open(), [], "The work");
    expect(files).toEqual(["a.txt", "b.txt", CONFLICT_NOTE]);
    const note = join(site.folder, CONFLICT_NOTE);
    expect(readFileSync(note, "utf8")).toContain("- a.txt\n- b.txt\n");
    expect(await endResolving(await site.open(), files)).toEqual([CONFLICT_NOTE]);
    await expect(site.land(files)).rejects.toMatchObject({ obstacle: { kind: "conflict", files: [CONFLICT_NOTE] } });
    expect(site.git("show", "MERGE_HEAD:a.txt")).toBe("\0theirs");

    for (const path of [note, join(site.folder, "b.txt")]) rmSync(path);
    expect(await endResolving(await site.open(), files)).toEqual([]);
    await site.land(files);
    expect(["a.txt", "b.txt", CONFLICT_NOTE].map((path) => site.inMain(path))).toEqual([
      "\0ours",
      undefined,
      undefined,
    ]);
  });

  test("that nobody was told of, as after a crash, is open although it has no markers", async () => {
    const site = await withoutMarkers();
    await beginResolving(await site.open(), [], "The work");
    rmSync(join(site.folder, CONFLICT_NOTE));
    await expect(site.land()).rejects.toMatchObject({ obstacle: { kind: "conflict", files: ["a.txt", "b.txt"] } });
    expect(await beginResolving(await site.open(), [], "Again")).toEqual(["a.txt", "b.txt", CONFLICT_NOTE]);
  });
});

describe("a pull request", () => {
  async function withRemote(): Promise<{ site: TaskSite; hub: GitHub; open: () => Promise<{ url: string }> }> {
    const site = await TaskSite.create();
    const hub = onGitHub(site.project);
    site.write({ "c.txt": "new\n" });
    const text = { usualTitle: "--draft $(title)", body: "The report" };
    const open = async () => openPullRequest(await site.open(), { conflicts: [], message: "The work" }, text);
    return { site, hub, open };
  }

  test("is opened once, and later work is pushed to it", async () => {
    const { site, hub, open } = await withRemote();
    const { url } = await open();
    expect(url).toBe("https://github.example/acme/shop/pull/1");
    expect(hub.state.pulls).toMatchObject([
      { title: "--draft $(title)", body: "The report", branch: site.branch, base: "main", draft: false },
    ]);

    site.write({ "c.txt": "newer\n" });
    expect(await open()).toMatchObject({ url });
    expect(hub.git(["show", `${site.branch}:c.txt`])).toBe("newer");
    expect(site.inMain("c.txt")).toBeUndefined();
    expect(await site.unsaved()).toEqual({ edited: [], untracked: [], ignored: [], commits: [] });
  });

  test("changes nothing if gh is signed out, or there is no remote", async () => {
    const { site, hub, open } = await withRemote();
    hub.change((state) => (state.fault = "signed out"));
    const before = site.state();
    await expect(open()).rejects.toThrow("gh auth login");
    expect(site.state()).toEqual(before);
    site.project.git("remote", "remove", "origin");
    const withoutRemote = site.state();
    await expect(open()).rejects.toThrow("git remote add");
    expect([site.state(), hub.state.pulls]).toEqual([withoutRemote, []]);
  });
});
