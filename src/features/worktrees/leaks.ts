// What a set-up makes may be a secret, so it must stay out of the history too.
import { statsOf } from "../../platform/files.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { records, type Repository } from "../changes/repository.ts";
import { unchanged } from "./marks.ts";
import type { Worktree } from "./worktree.ts";

/** A landing leaves the set-up's files out of the history. A plain push cannot. */
export async function refuseIfLeaking(tree: Worktree): Promise<void> {
  const own = await tree.own();
  if (!own || !(await hasCommittedProvided(tree, own, tree.site.startCommit))) return;
  throw new CodeTapError(
    "conflict",
    "Nothing was pushed, because the worker has committed a file of the set-up, which may hold secrets. Land the task, which leaves that file out.",
  );
}

export async function hasCommittedProvided({ site }: Worktree, own: Repository, fork: string): Promise<boolean> {
  const deleted = Object.keys(site.provided ?? {}).filter((path) => !statsOf(own.root, path));
  const provided = new Set([...(await unchanged(own.root, site.provided)), ...deleted]);
  if (provided.size === 0) return false;
  const log = ["log", "--no-show-signature", "--format=", "--name-only", "--no-renames", "-z", `${fork}..HEAD`, "--"];
  return records(await own.look(log)).some((path) => provided.has(path));
}
