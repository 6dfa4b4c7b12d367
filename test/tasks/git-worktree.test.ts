import { existsSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { shellCall, toolCall } from "../../src/agents/conversation/tool-call.ts";
import { readWrites } from "../../src/features/changes/authorship.ts";
import { chooseBase, chooseBranch, openOrigin, slugOf } from "../../src/features/worktrees/origin.ts";
import { readProjectConfig } from "../../src/features/worktrees/project-config.ts";
import { unsavedIn } from "../../src/features/worktrees/unsaved.ts";
import type { Item, ToolCall } from "../../src/protocol/item.ts";
import { Project } from "../unit/changes/project.ts";
import { TaskSite } from "./site.ts";

describe("where a task starts", () => {
  test("a folder with no repository, no commit or no branch is named with its fix", async () => {
    const project = new Project({ "a.txt": "one\n" });
    await expect(openOrigin(project.root, project.env)).rejects.toThrow(/not in a git repository.*git init/);
    project.git("init");
    await expect(openOrigin(project.root, project.env)).rejects.toThrow(/no commit yet.*first commit/);
    project.commitAll();
    project.git("switch", "--detach");
    const origin = await openOrigin(project.root, project.env);
    await expect(chooseBase(origin)).rejects.toThrow("is on no branch");
    await expect(chooseBase(origin, "main~0")).rejects.toThrow('There is no branch "main~0"');
    expect(await chooseBase(origin, "main")).toEqual({
      base: "main",
      startCommit: project.git("rev-parse", "HEAD").trim(),
    });
  });

  test("a name of ours gives way to the branches that exist, and a given one that is taken is refused", async () => {
    const project = Project.committed({ "a.txt": "one\n" });
    const origin = await openOrigin(project.root, project.env);
    const choose = (branch?: string, reserved: string[] = []) =>
      chooseBranch(origin, { branch, title: "Fix the café's menu!", id: "12345678-9" }, reserved);
    expect(await choose()).toBe("task/fix-the-cafe-s-menu");
    expect(await choose(undefined, ["task/fix-the-cafe-s-menu"])).toBe("task/fix-the-cafe-s-menu-12345678");
    project.git("branch", "task");
    expect(await choose()).toBe("task-fix-the-cafe-s-menu-12345678");
    for (const taken of ["main", "Main", "task/x"]) await expect(choose(taken)).rejects.toThrow("already a branch");
    for (const odd of ["-f", "a b", "a..b", "HEAD", "@{-1}"]) await expect(choose(odd)).rejects.toThrow("cannot name");
    expect(["日本語", "x".repeat(50), "word ".repeat(20)].map(slugOf)).toEqual([
      "work",
      "x".repeat(32),
      "word-word-word-word-word-word",
    ]);
  });

  test.each([
    ["plain", Buffer.from('{"setup": "npm ci"}')],
    ["with a BOM, CRLF and a comment", Buffer.from('\ufeff{\r\n// why\r\n"setup": "npm ci", "later": 1,\r\n}\r\n')],
    ["as UTF-16", Buffer.from('\ufeff{"setup": "npm ci"}', "utf16le")],
  ])("the set-up command is read from a config saved %s", (_, bytes) => {
    expect(readProjectConfig(new Project({ ".codetap.json": bytes }).root).setup).toBe("npm ci");
  });

  test("a config that is missing or empty has none, and a wrong one is named", () => {
    expect(
      [new Project(), new Project({ ".codetap.json": "" })].map(({ root }) => readProjectConfig(root).setup),
    ).toEqual([undefined, undefined]);
    expect(() => readProjectConfig(new Project({ ".codetap.json": '{"setup": ["a"]}' }).root)).toThrow(
      '.codetap.json has a mistake in "setup"',
    );
  });
});

describe("a task's worktree", () => {
  test("is made, caught up, looked at and removed without any hook or monitor of the repository", async () => {
    const project = Project.committed({ "a.txt": "one\n" });
    const script = `#!/bin/sh\ntouch "${project.home}/ran"\n`;
    const hooks = ["post-checkout", "post-merge", "reference-transaction", "post-index-change", "monitor"];
    project.git("switch", "-c", "ahead");
    project.write({ "a.txt": "two\n" });
    project.commitAll();
    project.git("switch", "main");
    project.write(Object.fromEntries(hooks.map((name) => [`.git/hooks/${name}`, script])), 0o755);
    project.git("config", "core.fsmonitor", project.at(".git/hooks/monitor"));

    const site = await TaskSite.create(project);
    project.git("-c", "core.hooksPath=/dev/null", "update-ref", "refs/heads/main", "ahead");
    const tree = await site.open();
    expect(await tree.catchUp()).toBe(project.git("rev-parse", "ahead").trim());
    expect(readFileSync(join(site.folder, "a.txt"), "utf8")).toBe("two\n");
    await Promise.all([site.unsaved(), tree.changed("main")]);
    await tree.remove(false);
    expect(existsSync(join(project.home, "ran"))).toBe(false);
  });

  test("lists an edit, an untracked file and commits that no other branch has, on its branch or off it", async () => {
    const site = await TaskSite.create();
    site.write({ "c.txt": "new\n" });
    site.commitAll("On the branch");
    site.git("switch", "--detach");
    site.git("commit", "--allow-empty", "-m", "Off it");
    site.write({ "a.txt": "two\n", "d e.txt": "new\n" });
    const commits = [expect.stringMatching(/^\w+ Off it$/), expect.stringMatching(/^\w+ On the branch$/)];
    expect(await site.unsaved()).toEqual({ edited: ["a.txt"], untracked: ["d e.txt"], ignored: [], commits });

    rmSync(site.folder, { recursive: true });
    expect(await site.unsaved()).toEqual({ edited: [], untracked: [], ignored: [], commits });
  });

  test.each<[string, ToolCall[], string[]]>([
    ["a command", [shellCall("Bash", "make")], []],
    ["a command and a subagent", [shellCall("Bash", "make"), toolCall("Agent", "subagent", "Go")], ["out/notes.md"]],
    ["calls that can no longer be read", [], ["out/notes.md"]],
  ])("takes a file in a build's folder for work unless it was built: a turn with %s", async (_, calls, ignored) => {
    const site = await TaskSite.create();
    site.write({ ".gitignore": "out/\n", "out/notes.md": "found" });
    const items = calls.map((call): Item => ({ ...call, id: call.name, kind: "tool", status: "done" }));
    const writes = readWrites({ id: "turn", outcome: "completed", startedAt: 0 }, items, site.folder);
    expect(await unsavedIn(await site.open(), [writes])).toMatchObject({ ignored });
  });

  test("comes back with its commits after it was deleted by hand", async () => {
    const site = await TaskSite.create();
    site.write({ "c.txt": "new\n" });
    site.commitAll("Saved");
    site.git("switch", "--detach");
    site.git("commit", "--allow-empty", "-m", "On no branch");
    rmSync(site.folder, { recursive: true });
    await (await site.open()).checkOut();
    expect(site.git("for-each-ref", "--format=%(subject)", "refs/heads/task/*-rescued-*")).toBe("On no branch\n");
    expect(readFileSync(join(site.folder, "c.txt"), "utf8")).toBe("new\n");
  });

  test("that has lost its .git is not taken for the repository around it", async () => {
    const site = await TaskSite.create();
    site.project.git("init", "..");
    rmSync(join(site.folder, ".git"));
    await expect(site.unsaved()).rejects.toThrow("git worktree repair");
  });

  test("goes with its branch, twice if need be, and other worktrees stay, also one whose disk is away", async () => {
    const site = await TaskSite.create();
    const { project } = site;
    const other = await TaskSite.create(project, "other");
    project.git("worktree", "add", "../usb");
    renameSync(project.at("../usb"), project.at("../unplugged"));
    site.write({ "c.txt": "new\n" });
    await expect((await site.open()).remove(false)).rejects.toThrow("discarded");
    for (const _ of [1, 2]) await (await site.open()).remove(true);

    expect(existsSync(site.folder)).toBe(false);
    const folders = (await (await other.open()).list()).map(({ folder }) => folder);
    expect(folders.toSorted()).toEqual([project.root, project.at("../usb"), other.folder]);
    expect(project.git("branch", "--format=%(refname:short)")).toBe("main\ntask/other\nusb\n");
  });
});
