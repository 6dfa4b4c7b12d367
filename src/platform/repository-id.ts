// A repository is known by its `.git` on the disk, and not by anything that a copy would have too. Its commits and
// remotes would not do, since every clone has the same.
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
  const { ino } = anchor.stats;
  const born = birthOf(anchor);
  return born === undefined ? `at:${ino}:${projectPath}` : `born:${ino}:${born}`;
}

/** False if the project at this path is known to have been made after `time`. */
export function existedAt(projectPath: string, time: number): boolean {
  const anchor = anchorOf(projectPath);
  return anchor !== undefined && Number((birthOf(anchor) ?? 0n) / 1_000_000n) <= time;
}

interface Anchor {
  path: string;
  stats: fs.BigIntStats;
}

/** A `.git` that is a file or a link is not followed, since any folder can point at a repository. */
function anchorOf(projectPath: string): Anchor | undefined {
  for (const path of [join(projectPath, ".git"), join(projectPath, ".bare"), projectPath]) {
    const stats = statOf(path);
    if (stats) return { path, stats };
  }
  return undefined;
}

/**
 * When the repository was made, in nanoseconds. If the disk keeps no such time, a file that git writes only once
 * tells.
 */
function birthOf({ path, stats }: Anchor): bigint | undefined {
  if (hasBirthTime(stats)) return stats.birthtimeNs;
  if (!stats.isDirectory()) return stats.ctimeNs;
  if (!statOf(join(path, "HEAD")) || !statOf(join(path, "objects"))) return undefined;
  const description = join(path, "description");
  try {
    // A clone that was made with an empty template lacks it.
    if (!statOf(description)) fs.writeFileSync(description, "", { flag: "wx" });
  } catch {
    // In a repository that cannot be written, git changes nothing either.
    return stats.ctimeNs;
  }
  return statOf(description)?.ctimeNs;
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
