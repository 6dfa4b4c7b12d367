import fs from "node:fs";
import { dirname, join } from "node:path";
import { isInside } from "../../platform/folders.ts";
import { records } from "../changes/repository.ts";
import type { Repository } from "../changes/repository.ts";

export const INCLUDE_FILE = ".worktreeinclude";
/** A pattern such as `.env` also matches the files of installed packages. */
const NOT_IN_PACKAGES = ":(exclude,glob)**/node_modules/**";

/** The files that git ignores, of those that match. Patterns are written as in `.gitignore`. */
export async function ignoredFiles(origin: Repository, patterns: string[]): Promise<string[]> {
  if (patterns.length === 0) return [];
  const where = patterns.some((pattern) => pattern.includes("node_modules")) ? [] : [NOT_IN_PACKAGES];
  const args = ["ls-files", "-z", "--others", "--ignored", ...patterns.map((pattern) => `--exclude=${pattern}`)];
  // git lists another repository as a folder.
  const matching = records(await origin.look([...args, "--", ...where])).filter((path) => !path.endsWith("/"));
  if (matching.length === 0) return [];
  const input = matching.map((path) => `./${path}`).join("\0");
  return records((await origin.tryLook(["check-ignore", "-z", "--stdin"], { input })).stdout).map((path) =>
    path.slice(2),
  );
}

/** A file that the worktree has already stays as it is. */
export async function copyFiles(from: string, to: string, paths: string[]): Promise<void> {
  for (const path of paths) {
    const target = join(to, path);
    let parent = dirname(target);
    while (!fs.existsSync(parent)) parent = dirname(parent);
    // The task's branch may have a link where the checkout has a folder.
    if (!isInside(to, fs.realpathSync.native(parent)) || fs.lstatSync(target, { throwIfNoEntry: false })) continue;
    await fs.promises.cp(join(from, path), target, { mode: fs.constants.COPYFILE_FICLONE });
  }
}
