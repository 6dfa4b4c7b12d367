import { locate } from "../../platform/git.ts";
import type { ChangedFile, Changes } from "../../protocol/changes.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { readUntracked } from "./files.ts";
import { commitOf } from "./refs.ts";
import { records } from "./repository.ts";
import type { Repository } from "./repository.ts";
import { markUnfiltered } from "./unfiltered.ts";

export const MOST_FILES = 500;
/** Looking inside a submodule would run git there, under a config that we have not read. */
const SUBMODULES = "--ignore-submodules=dirty";
export const DIFF_INDEX = ["diff-index", "-M", "--no-ext-diff", "--no-textconv", SUBMODULES];
const STATUS = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", SUBMODULES];
const CONFLICT = /^(U.|.U|AA|DD)/;
const STATUS_NAMES: Record<string, ChangedFile["status"]> = { A: "added", D: "deleted", R: "renamed" };

export async function readChanges(
  repository: Repository,
  base: string | undefined,
  isShown: (file: ChangedFile) => boolean,
): Promise<Changes> {
  const { root } = repository;
  const all = (await changedFiles(repository, base)).filter(isShown);
  const files = await markUnfiltered(repository, all.slice(0, MOST_FILES));
  for (const file of files.filter(({ status }) => status === "untracked")) {
    const entry = await readUntracked(root, file.path).catch(() => undefined);
    if (entry?.kind === "text" && !entry.truncated) Object.assign(file, { added: countLines(entry.text), removed: 0 });
  }
  return { root, isRepository: true, branch: locate(root).branch, files, total: all.length };
}

/** The work tree against the last commit, or against where it left `base`, staged or not. Untracked files come last. */
export async function changedFiles(
  repository: Repository,
  base?: string,
  { countsLines = true } = {},
): Promise<ChangedFile[]> {
  const start = await startingPoint(repository, base);
  const [status, compared, committed] = await Promise.all([
    repository.look(STATUS),
    repository.look([...DIFF_INDEX, "--raw", ...(countsLines ? ["--numstat"] : []), "-z", start, "--"]),
    base === undefined ? "" : repository.look(["diff-tree", "-r", "--name-only", "-z", start, "HEAD", "--"]),
  ]);
  const codes = new Map(records(status).map((record) => [record.slice(3), record.slice(0, 2)]));
  // Without writing the index, diff-index also lists the files that were only touched.
  const changed = new Set([...codes.keys(), ...records(committed)]);
  const tracked = parseComparison(compared).filter(({ path }) => changed.has(path));
  const files = new Map(tracked.map((file) => [file.path, file]));
  for (const [path, code] of codes) {
    if (CONFLICT.test(code)) files.set(path, { ...files.get(path), path, status: "conflicted" });
    if (code === "??" && !files.has(path)) files.set(path, { path, status: "untracked" });
  }
  return [...files.values()];
}

/** The untracked files that git does not ignore. Other repositories are left out. */
export async function untrackedFiles(repository: Repository): Promise<string[]> {
  const listed = records(await repository.look(["ls-files", "-z", "--others", "--exclude-standard"]));
  return listed.filter((path) => !path.endsWith("/"));
}

/** The id of the commit or tree that changes are measured from. */
export async function startingPoint(repository: Repository, base: string | undefined): Promise<string> {
  const resolve = async (args: string[]): Promise<string> => (await repository.tryLook(args)).stdout.trim();
  // Before the first commit, everything is measured from the empty tree.
  if (base === undefined)
    return (await commitOf(repository, "HEAD")) ?? resolve(["hash-object", "-t", "tree", "--stdin"]);
  const commit = await commitOf(repository, base);
  if (!commit) throw new CodeTapError("not_found", `There is no branch or commit "${base}" here. Name another.`);
  // What an unfinished merge has brought in from the base is not the work's own.
  const merging = await commitOf(repository, "MERGE_HEAD");
  const fork = await resolve(["merge-base", commit, "HEAD", ...(merging ? [merging] : [])]);
  if (!fork) throw new CodeTapError("conflict", `This branch has no commit in common with "${base}". Name another.`);
  return fork;
}

/** `--raw --numstat -z`: a record and one or two paths for each file, then the counts of each. */
export function parseComparison(output: string): ChangedFile[] {
  const fields = records(output).values();
  const next = (): string => fields.next().value ?? "";
  const files = new Map<string, ChangedFile>();
  for (const field of fields) {
    if (field.startsWith(":")) {
      const status = STATUS_NAMES[field.split(" ")[4]?.[0] ?? ""] ?? "modified";
      const from = status === "renamed" ? next() : undefined;
      const path = next();
      files.set(path, { path, status, ...(from !== undefined && { from }) });
    } else {
      const [, added, removed, path] = /^(\S+)\t(\S+)\t(.*)$/s.exec(field) ?? [];
      if (!path) next();
      const file = files.get(path || next());
      if (file && added !== "-") Object.assign(file, { added: Number(added), removed: Number(removed) });
    }
  }
  return [...files.values()];
}

function countLines(text: string): number {
  return text === "" ? 0 : text.replace(/\n$/, "").split("\n").length;
}
