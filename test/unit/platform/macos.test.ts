// What only a Mac does, played by stand-ins.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { checkSignIn } from "../../../src/agents/claude/sign-in.ts";
import { watchFile } from "../../../src/agents/conversation/watch.ts";
import { missingOf, newRecord } from "../../../src/core/sessions/records.ts";
import { MOST_WATCHED, RecentFiles } from "../../../src/features/history/recent-files.ts";
import { listSubfolders, realFolder } from "../../../src/platform/folders.ts";
import { locate } from "../../../src/platform/git.ts";
import { findNode, findNodeInShell } from "../../../src/platform/node.ts";
import { waitFor } from "../../support/wait.ts";
import { scratchFolder } from "../scratch.ts";

// As on macOS, a folder's watch hears no append. The timer that stands in for lost events is off too.
vi.mock("node:fs", async (original) => {
  const real = await original<typeof import("node:fs")>();
  const watch = (path: string, options: fs.WatchOptions, heard: fs.WatchListener<string>): fs.FSWatcher => {
    const isFolder = real.statSync(path).isDirectory();
    return real.watch(path, { persistent: options.persistent }, (event, name) => {
      if (!isFolder || event === "rename") heard(event, name);
    });
  };
  return { ...real, watch };
});
vi.mock("../../../src/platform/async.ts", async (original) => ({
  ...(await original<object>()),
  onBeat: () => vi.fn(),
}));

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

function program(path: string, body: string): string {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return path;
}

test("a folder that is typed in another case is the same folder", () => {
  const folder = join(fs.realpathSync(scratchFolder()), "Shop");
  fs.mkdirSync(folder);
  const { native } = fs.realpathSync;
  vi.spyOn(fs.realpathSync, "native").mockImplementation((path) => native(String(path).replace(/shop$/i, "Shop")));
  expect(realFolder(folder.replace(/Shop$/, "shop"))).toBe(folder);
});

describe("a guarded folder", () => {
  function guarded(): { home: string; project: string } {
    const home = fs.realpathSync(scratchFolder());
    const project = join(home, "Documents", "shop");
    fs.mkdirSync(join(project, ".git"), { recursive: true });
    fs.writeFileSync(join(project, ".git", "HEAD"), "ref: refs/heads/main\n");
    vi.spyOn(process, "platform", "get").mockReturnValue("darwin");
    vi.stubEnv("HOME", home);
    return { home, project };
  }

  test("that is refused names the setting, and does not count as gone", () => {
    const { project } = guarded();
    const record = newRecord({ adapter: "claude", cwd: project });
    const refuse = (): never => {
      throw Object.assign(new Error("operation not permitted"), { code: "EPERM" });
    };
    for (const call of ["opendirSync", "statSync"] as const) vi.spyOn(fs, call).mockImplementation(refuse);
    expect(() => realFolder(project)).toThrow("Privacy & Security > Files & Folders");
    expect(missingOf(record)).toBeUndefined();
  });

  test("is not read while macOS asks about it, and is once that is answered", async () => {
    const { home, project } = guarded();
    const waits = `: >"$HOME/asked"; while [ -d "$HOME" ] && [ ! -f "$HOME/answered" ]; do sleep 0.05; done`;
    vi.stubEnv("PATH", `${dirname(program(join(home, "bin", "ls"), waits))}:${process.env.PATH}`);
    await listSubfolders(home);
    expect(fs.existsSync(join(home, "asked"))).toBe(false);

    const reads = [vi.spyOn(fs, "opendirSync"), vi.spyOn(fs, "readFileSync")];
    expect(locate(project).branch).toBeNull();
    expect(() => realFolder(project)).toThrow("macOS is asking");
    expect(reads.flatMap(({ mock }) => mock.calls.map(([path]) => String(path))).join()).not.toContain("Documents");
    fs.writeFileSync(join(home, "answered"), "");
    await waitFor("the answer", () => locate(project).branch === "main");
    expect(realFolder(project)).toBe(project);
  });
});

test("after an upgrade has deleted our Node, Homebrew's new one is found, else the one on PATH", () => {
  const root = scratchFolder();
  const [own, linked, other] = ["Cellar/node@22/22.1.0/bin", "opt/node@22/bin", "bin"].map((folder) =>
    program(join(root, folder, "node"), ":"),
  ) as [string, string, string];
  const script = `${findNodeInShell(own, dirname(other))}; echo "$node"`;
  const found = (): string[] => [
    findNode(own, dirname(other)),
    execFileSync("/bin/sh", ["-c", script]).toString().trim(),
  ];
  fs.rmSync(own);
  expect(found()).toEqual([linked, linked]);
  fs.rmSync(linked);
  expect(found()).toEqual([other, other]);
});

describe("an append to a file that is held open", () => {
  test("reaches who follows it, also after the file was replaced", async () => {
    const path = join(scratchFolder(), "rollout.jsonl");
    let seen = "";
    onTestFinished(watchFile(path, () => (seen = fs.readFileSync(path, "utf8"))));
    for (const text of ["first", "second"]) {
      fs.writeFileSync(`${path}.new`, text);
      fs.renameSync(`${path}.new`, path);
      await waitFor("the file", () => seen === text);
      fs.appendFileSync(path, " and more");
      await waitFor("the append", () => seen === `${text} and more`);
    }
  });

  test("reaches the history, for the newest files", async () => {
    const [folder, heard] = [scratchFolder(), new Set<string>()];
    const recent = new RecentFiles((path) => heard.add(path));
    onTestFinished(() => recent.close());
    const paths = Array.from({ length: MOST_WATCHED + 1 }, (_, index) => join(folder, `${index}.jsonl`));
    for (const [index, path] of paths.entries()) {
      fs.writeFileSync(path, "");
      recent.add(path, index);
    }
    for (const path of paths) fs.appendFileSync(path, "more");
    await waitFor("the appends", () => heard.size >= MOST_WATCHED);
    expect([...heard].toSorted()).toEqual(paths.slice(1).toSorted());
  });
});

test("a keychain that is locked, as over ssh, is named as the reason why Claude Code seems signed out", async () => {
  const bin = scratchFolder();
  const binary = program(join(bin, "claude"), `echo '{"loggedIn": false}'; exit 1`);
  const withSecurity = (status: number): Promise<unknown> => {
    program(join(bin, "security"), `exit ${status}`);
    return checkSignIn({ binary, cwd: "/", env: { PATH: bin } });
  };
  expect(await withSecurity(36)).toEqual({ signedIn: false, fix: expect.stringMatching(/keychain.*service install/) });
  expect(await withSecurity(0)).toEqual({ signedIn: false, fix: "Run `claude auth login`." });
});
