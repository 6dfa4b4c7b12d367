// A look runs no filter of the repository's own config, so it cannot compare the files that have one.
import type { ChangedFile } from "../../protocol/changes.ts";
import { NO_HOOKS } from "./refs.ts";
import { records } from "./repository.ts";
import type { Repository } from "./repository.ts";

/** Marks the files whose filter was not run. They may only have been touched, and their line counts would be wrong. */
export async function markUnfiltered(repository: Repository, files: ChangedFile[]): Promise<ChangedFile[]> {
  const skipped = await repository.skippedFilters();
  const modified = files.filter(({ status }) => status === "modified");
  if (skipped.length === 0 || modified.length === 0) return files;
  const input = modified.map(({ path }) => `./${path}`).join("\0");
  const found = records(await repository.look(["check-attr", "-z", "--stdin", "filter"], { input }));
  const unfiltered = new Set(modified.filter((_, index) => skipped.includes(found[3 * index + 2] ?? "")));
  return files.map((file) =>
    unfiltered.has(file) ? { path: file.path, status: file.status, isUncompared: true } : file,
  );
}

/**
 * For a step that runs the filters anyway. It returns the files that turn out to be unchanged. git notes that in its
 * index, so later looks know it too.
 */
export async function compareWithFilters(repository: Repository): Promise<string[]> {
  if ((await repository.skippedFilters()).length === 0) return [];
  const touched = async (): Promise<string[]> =>
    records(await repository.look(["diff-files", "--name-only", "--ignore-submodules", "-z"]));
  const before = await touched();
  const args = [...NO_HOOKS, "update-index", "-q", "--ignore-submodules", "--unmerged", "--refresh"];
  await repository.changeForUser(args);
  const changed = new Set(await touched());
  if (before.every((path) => changed.has(path))) return [];
  const staged = new Set(records(await repository.look(["diff", "--cached", "--name-only", "--no-renames", "-z"])));
  return before.filter((path) => !changed.has(path) && !staged.has(path));
}
