// A repository is known by its `.git` on the disk, so nothing has to be written into it. Its commits and remotes
// would not do, since every clone has the same.
import fs from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";

/**
 * What an approval belongs to. It stays when the project is moved within one disk, and is another for a clone or a copy,
 * even at the same path. `projectPath` is the real path of a project, not of one of its worktrees. An id is never a path.
 */
export function repositoryId(projectPath: string): string {
  const anchor = anchorOf(projectPath);
  if (!anchor) return `missing:${projectPath}`;
  // A deleted folder's inode is soon used again, so it needs the time of birth, or else the path. The device's number
  // is left out, since it can change at a restart.
  return hasBirthTime(anchor) ? `born:${anchor.ino}:${anchor.birthtimeNs}` : `at:${anchor.ino}:${projectPath}`;
}

/** False if the project at this path is known to have been made after `time`. */
export function existedAt(projectPath: string, time: number): boolean {
  const anchor = anchorOf(projectPath);
  return anchor !== undefined && (!hasBirthTime(anchor) || anchor.birthtimeMs <= time);
}

/** A `.git` that is a file or a link is not followed, since any folder can point at a repository. */
function anchorOf(projectPath: string): fs.BigIntStats | undefined {
  return statOf(join(projectPath, ".git")) ?? statOf(join(projectPath, ".bare")) ?? statOf(projectPath);
}

/** A file system that has none gives 0. Where Node cannot ask for it, it gives the time of the last change for every file. */
function hasBirthTime(anchor: fs.BigIntStats): boolean {
  const differs = (stats?: fs.BigIntStats): boolean => stats !== undefined && stats.birthtimeNs !== stats.ctimeNs;
  return anchor.birthtimeNs > 0n && (differs(anchor) || ["/", tmpdir(), homedir()].map(statOf).some(differs));
}

function statOf(path: string): fs.BigIntStats | undefined {
  try {
    return fs.lstatSync(path, { bigint: true, throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}
