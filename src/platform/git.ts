import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { Project } from "../protocol/session.ts";
import { listFolder } from "./files.ts";
import { isInside } from "./folders.ts";
import { bareFoldersOf, gitFoldersOf, headOf, isBare, readLine } from "./git-layout.ts";
import type { GitFolders } from "./git-layout.ts";
import { findHome } from "./home.ts";
import { awaitsConsent } from "./privacy.ts";

export interface Place {
  project: Project;
  branch: string | null;
}

interface Found extends GitFolders {
  top: string;
}

/** This runs for every row of a list, so git is asked only what a repository's files leave open, and only once. */
export function locate(cwd: string): Place {
  if (!cwd) return { project: { path: "", name: "Unknown folder" }, branch: null };
  const found = find(cwd);
  if (!found) return { project: { path: cwd, name: basename(cwd) || cwd }, branch: null };
  const path = projectOf(found);
  const name = basename(path).replace(/(?<=.)\.git$/, "") || path;
  return { project: { path, name }, branch: hasNoFiles(found) ? null : headOf(found) };
}

/** True also where there is no branch to show, as in a bare repository. */
export function isInRepository(cwd: string): boolean {
  return cwd !== "" && find(cwd) !== undefined;
}

/** The top of the work tree or bare repository that holds a folder, else the folder itself. */
export function topOf(cwd: string): string {
  return find(cwd)?.top ?? cwd;
}

/** The real paths of the worktrees that a repository has besides its main one. Of a bare one, these are all. */
export function workTreesOf(repository: string): string[] {
  const folders = foldersOf(repository);
  if (!folders || folders.own !== folders.common) return [];
  const records = join(folders.common, "worktrees");
  return listFolder(records).flatMap((name) => {
    const dotGit = resolve(records, name, readLine(join(records, name, "gitdir")) ?? "none");
    return !awaitsConsent(dotGit) && existsSync(dotGit) ? [realpathSync.native(dirname(dotGit))] : [];
  });
}

/**
 * The folder to use as a project's checkout. That is the project's own, unless the repository is bare: then it is the
 * worktree on its HEAD branch, else any other of the user's. With none, it is the project's own after all.
 */
export function mainWorkTreeOf(projectPath: string): string {
  const folders = foldersOf(projectPath);
  const trees = workTreesOf(projectPath).filter((tree) => !isTaskWorkTree(tree));
  if (!folders || trees.length === 0 || !isBare(folders.common)) return projectPath;
  const head = headOf(folders);
  return trees.find((tree) => locate(tree).branch === head) ?? trees.toSorted()[0] ?? projectPath;
}

/** The user's checkout of a work tree's repository. There is none if a task's worker has put its own repository there. */
export function checkoutOf(top: string): string | undefined {
  const main = mainWorkTreeOf(locate(top).project.path);
  return isTaskWorkTree(top) && isInside(top, main) ? undefined : main;
}

/** Whether CodeTap made it, under this CODETAP_HOME or another. */
export function isTaskWorkTree(top: string): boolean {
  const parent = dirname(top);
  return basename(parent) === "worktrees" && existsSync(findHome({ CODETAP_HOME: dirname(parent) }).database);
}

function find(cwd: string): Found | undefined {
  for (let top = cwd; ; top = dirname(top)) {
    const folders = foldersOf(top);
    if (folders) return { ...folders, top };
    if (top === dirname(top)) return undefined;
  }
}

function foldersOf(top: string): GitFolders | undefined {
  return gitFoldersOf(top) ?? bareFoldersOf(top);
}

function projectOf({ top, common }: Found): string {
  const parent = dirname(common);
  if (basename(common) === ".git") return parent;
  // A submodule's repository lies in its parent's, and says nothing about the project.
  if (!isBare(common)) return top;
  return foldersOf(parent)?.common === common ? parent : common;
}

/** A bare repository has a HEAD, but nothing is checked out from it. */
function hasNoFiles({ own, common }: Found): boolean {
  const isUsual = basename(own) === ".git" && existsSync(join(own, "index"));
  return own === common && !isUsual && isBare(common);
}
