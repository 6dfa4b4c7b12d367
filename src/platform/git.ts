import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Project } from "../protocol/session.ts";
import { isFolder, listFolder, readText } from "./files.ts";
import { awaitsConsent } from "./privacy.ts";

export interface Place {
  project: Project;
  branch: string | null;
}

/** Reads git's own files instead of starting git: this runs for every row of a list. */
export function locate(cwd: string): Place {
  if (!cwd) return { project: { path: "", name: "Unknown folder" }, branch: null };
  for (let folder = cwd; ; folder = dirname(folder)) {
    const gitDir = gitDirOf(folder);
    const head = gitDir && readLine(join(gitDir, "HEAD"));
    if (gitDir && head) {
      const common = resolve(gitDir, readLine(join(gitDir, "commondir")) ?? ".");
      const root = basename(common) === ".git" ? dirname(common) : folder;
      return { project: named(root), branch: /^ref: refs\/heads\/(.+)$/.exec(head)?.[1] ?? head.slice(0, 7) };
    }
    if (folder === dirname(folder)) return { project: named(cwd), branch: null };
  }
}

/** The top of the work tree that holds a folder, else the folder itself. */
export function topOf(cwd: string): string {
  for (let folder = cwd; ; folder = dirname(folder)) {
    const gitDir = gitDirOf(folder);
    if (gitDir && readLine(join(gitDir, "HEAD"))) return folder;
    if (folder === dirname(folder)) return cwd;
  }
}

/** The real paths of the worktrees that a repository has besides its main one. */
export function workTreesOf(repository: string): string[] {
  const records = join(repository, ".git", "worktrees");
  return listFolder(records).flatMap((name) => {
    const dotGit = resolve(records, name, readLine(join(records, name, "gitdir")) ?? "none");
    return existsSync(dotGit) ? [realpathSync.native(dirname(dotGit))] : [];
  });
}

function gitDirOf(folder: string): string | undefined {
  const dotGit = join(folder, ".git");
  if (awaitsConsent(dotGit) || !existsSync(dotGit)) return undefined;
  if (isFolder(dotGit)) return dotGit;
  const pointer = /^gitdir: (.+)$/.exec(readLine(dotGit) ?? "")?.[1];
  return pointer && resolve(folder, pointer);
}

function readLine(path: string): string | undefined {
  try {
    return awaitsConsent(path) ? undefined : readText(path)?.trimEnd();
  } catch {
    return undefined;
  }
}

function named(path: string): Project {
  return { path, name: basename(path) || path };
}
