// The part of a discard that is done in the user's own repository.
import fs from "node:fs/promises";
import { join } from "node:path";
import { statsOf } from "../../platform/files.ts";
import type { ChangedFile } from "../../protocol/changes.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { NO_HOOKS } from "../changes/refs.ts";
import { gitFailed, literalPath, records } from "../changes/repository.ts";
import type { Repository } from "../changes/repository.ts";
import { startingPoint } from "../changes/status.ts";
import { indexLine, MARK } from "./git/entries.ts";
import { inTheWay } from "./git/work-tree.ts";

export function pathsOf({ path, from }: ChangedFile): string[] {
  return from === undefined ? [path] : [path, from];
}

/** What the index has for the file. It throws if a discard would take more than that one file. */
export async function stagedOf(repository: Repository, file: ChangedFile): Promise<string> {
  const { root } = repository;
  const { path, from = path, status } = file;
  if (status === "conflicted")
    throw new CodeTapError("conflict", `"${path}" has a conflict. Have it resolved, or abort the merge at the desk.`);
  const staged = await repository.look(["ls-files", "--stage", "-z", "--", ...pathsOf(file).map(literalPath)]);
  const [obstacle] = await inTheWay(root, new Map([[from, { mode: "", id: "" }]]));
  if (staged.startsWith(MARK) || obstacle !== undefined || statsOf(join(root, path))?.isDirectory())
    throw new CodeTapError("conflict", `"${path}" is a folder, or a folder lies in its way. Discard it at the desk.`);
  const old = statsOf(join(root, from));
  // On a disk that ignores case, both names may be one file's.
  if (old && old.ino !== statsOf(join(root, path))?.ino)
    throw new CodeTapError("conflict", `A new file has taken its old name, "${from}". Move that away first.`);
  return staged;
}

/** git writes the file itself, so that its filters and line ends apply. */
export async function checkOut(repository: Repository, file: ChangedFile): Promise<void> {
  if (file.status === "untracked") return fs.rm(join(repository.root, file.path));
  const source = `--source=${await startingPoint(repository, undefined)}`;
  const args = [...NO_HOOKS, "restore", "--quiet", "--staged", "--worktree", source, "--"];
  const result = await repository.changeForUser([...args, ...pathsOf(file).map(literalPath)]);
  if (result.code !== 0) throw gitFailed("git could not put the file back", result);
}

/** Stages again what a discard unstaged. If `git gc` has deleted that since, the index stays as it is. */
export async function stageAgain(repository: Repository, paths: string[], staged: string): Promise<void> {
  for (const line of records(staged))
    if ((await repository.tryLook(["cat-file", "-e", line.split(" ")[1] ?? ""])).code !== 0) return;
  const present = await repository.look(["ls-files", "--stage", "-z", "--", ...paths.map(literalPath)]);
  if (present === staged) return;
  const zeros = "0".repeat((present || staged).split(" ")[1]?.length ?? 0);
  const removals = paths.map((path) => indexLine(path, { mode: "0", id: zeros }));
  await repository.changeForUser([...NO_HOOKS, "update-index", "-z", "--index-info"], removals.join("") + staged);
}
