// Finds a repository's own folders, and asks git what they mean. Every call is synchronous, so answers are kept.
import { spawnSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { isFolder, readText } from "./files.ts";
import { awaitsConsent } from "./privacy.ts";
import { findExecutable } from "./programs.ts";

export interface GitFolders {
  /** It holds one work tree's HEAD. */
  own: string;
  /** It holds what all the work trees share. */
  common: string;
}

const PATIENCE_MS = 2000;
/** git may be installed or upgraded meanwhile. */
const FAILURE_KEPT_MS = 60_000;
const MOST_ANSWERS = 5000;
/** What a repository with reftables keeps in its HEAD file, for the sake of older programs. Only git 2.45 or later reads those. */
const NO_BRANCH = ".invalid";

const answers = new Map<string, { stamp: string; until: number; text: string | undefined }>();

/** Where a folder's `.git` leads. We follow it ourselves, since git would wait there for macOS's consent. */
export function gitFoldersOf(folder: string): GitFolders | undefined {
  const dotGit = join(folder, ".git");
  if (awaitsConsent(dotGit) || !existsSync(dotGit)) return undefined;
  if (isFolder(dotGit)) return gitFoldersAt(dotGit);
  const pointer = /^gitdir: (.+)$/.exec(readLine(dotGit) ?? "")?.[1];
  return pointer === undefined ? undefined : gitFoldersAt(resolve(folder, pointer));
}

/** The bare repository that a folder with no `.git` stands for: `p/.bare` for `p`, and `p.git` for itself. */
export function bareFoldersOf(folder: string): GitFolders | undefined {
  const found = gitFoldersAt(/.\.git$/.test(basename(folder)) ? folder : join(folder, ".bare"));
  return found && isBare(found.common) ? found : undefined;
}

export function isBare(common: string): boolean {
  return ask(common, ["rev-parse", "--is-bare-repository"], [join(common, "config")]) === "true";
}

/** The branch, else the start of the commit's id. Null if this machine's git cannot read the repository. */
export function headOf({ own }: GitFolders): string | null {
  const file = join(own, "HEAD");
  const head = readLine(file) ?? "";
  const written = /^ref: refs\/heads\/(.+)$/.exec(head)?.[1] ?? /^[\da-f]{7}(?=[\da-f]{33,}$)/.exec(head)?.[0];
  // Reading the file saves one git process for each project in a list.
  if (written && written !== NO_BRANCH) return written;
  const sources = [file, join(own, "reftable", "tables.list")];
  const branch = ask(own, ["branch", "--show-current"], sources);
  return branch || (ask(own, ["rev-parse", "--verify", "HEAD"], sources)?.slice(0, 7) ?? null);
}

/** The commit that is checked out, if a file says so outright. Only git can tell for a packed ref or a reftable. */
export function writtenCommitOf({ own, common }: GitFolders): string | undefined {
  const head = readLine(join(own, "HEAD"));
  const branch = /^ref: (refs\/heads\/.+)$/.exec(head ?? "")?.[1];
  return /^([\da-f]{40}|[\da-f]{64})$/.exec((branch ? readLine(join(common, branch)) : head) ?? "")?.[0];
}

export function readLine(path: string): string | undefined {
  try {
    return awaitsConsent(path) ? undefined : readText(path)?.trimEnd();
  } catch {
    return undefined;
  }
}

function gitFoldersAt(own: string): GitFolders | undefined {
  if (awaitsConsent(own) || !existsSync(join(own, "HEAD"))) return undefined;
  return { own, common: resolve(own, readLine(join(own, "commondir")) ?? ".") };
}

/** git's answer, which is kept until one of the files that it depends on changes. */
function ask(gitDir: string, args: string[], sources: string[]): string | undefined {
  if (sources.some((path) => awaitsConsent(path))) return undefined;
  const key = [gitDir, ...args].join("\0");
  const stamp = sources.map(stampOf).join();
  const kept = answers.get(key);
  if (kept?.stamp === stamp && Date.now() < kept.until) return kept.text;
  const text = runGit([`--git-dir=${gitDir}`, ...args]);
  if (answers.size >= MOST_ANSWERS) answers.clear();
  answers.set(key, { stamp, text, until: text === undefined ? Date.now() + FAILURE_KEPT_MS : Infinity });
  return text;
}

function runGit(args: string[]): string | undefined {
  const git = findExecutable("git", process.env.PATH);
  if (!git) return undefined;
  // With no other variable, the answer depends on the repository alone.
  const { status, stdout } = spawnSync(git, args, {
    cwd: "/",
    env: { PATH: process.env.PATH },
    encoding: "utf8",
    timeout: PATIENCE_MS,
    killSignal: "SIGKILL",
  });
  return status === 0 ? stdout.trimEnd() : undefined;
}

function stampOf(path: string): string {
  try {
    const { ino, size, ctimeMs } = statSync(path);
    return `${ino} ${size} ${ctimeMs}`;
  } catch {
    return "";
  }
}
