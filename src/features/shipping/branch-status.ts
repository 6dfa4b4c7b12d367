import type { BranchStatus, Distance } from "../../protocol/branch.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import { oneLine } from "../../protocol/text.ts";
import { type Base, baseOf } from "../changes/base.ts";
import { pushRemoteOf, trackingRefOf } from "../changes/push.ts";
import { branchOf, commitOf, refOf } from "../changes/refs.ts";
import { records } from "../changes/repository.ts";
import type { Repository } from "../changes/repository.ts";
import { Forge } from "../pull-requests/forge.ts";
import type { Place } from "./place.ts";

const MOST_COMMITS = 50;

/** A task has a base of its own. */
export async function readBranch({ repository, checkout, env, task }: Place): Promise<BranchStatus> {
  const site = task?.tree.site;
  const ownBase = site && { ref: refOf(site.base), branch: site.base };
  const [branch = null, commit = null, base, changes] = await Promise.all([
    branchOf(repository),
    commitOf(repository, "HEAD"),
    ownBase ?? baseOf(repository),
    repository.look(["status", "--porcelain", "--no-renames", "--untracked-files=normal", "--ignore-submodules=dirty"]),
  ]);
  let remote: string | undefined;
  const problemOf = (attempt: () => Promise<unknown>): Promise<string | undefined> =>
    attempt().then(() => undefined, messageOf);
  const pushProblem = await problemOf(async () => {
    remote = await pushRemoteOf(checkout, pushable({ branch, commit }, task).branch);
  });
  const [pushed, tracked, fromBase, suggested, forgeProblem] = await Promise.all([
    branch && remote ? distanceTo(repository, trackingRefOf(remote, branch)) : undefined,
    distanceTo(repository, "@{upstream}"),
    base && distanceTo(repository, base.ref),
    suggestText(repository, base),
    pushProblem ?? problemOf(() => Forge.find(checkout, env, branch ?? "")),
  ]);
  return {
    branch,
    commit,
    upstream: pushed ?? tracked,
    base: base && fromBase && { ...fromBase, branch: base.branch },
    remote,
    isPushed: pushed?.ahead === 0,
    hasUncommitted: changes !== "",
    pushProblem,
    pullRequestProblem:
      forgeProblem ?? (base && !ownBase ? whyNothingToPropose(branch, base, fromBase, remote) : undefined),
    suggested,
    taskId: task?.id,
  };
}

/** It throws why HEAD cannot be pushed. */
export function pushable(
  { branch, commit }: Pick<BranchStatus, "branch" | "commit">,
  task: Place["task"],
): {
  branch: string;
  head: string;
} {
  const site = task?.tree.site;
  if (site && branch !== site.branch)
    throw new CodeTapError(
      "conflict",
      `${site.worktree} has left the task's branch. Bring its work back to "${site.branch}".`,
    );
  if (branch === null)
    throw new CodeTapError("conflict", "HEAD is detached, so there is no branch to push. Make a new branch first.");
  if (commit === null) throw new CodeTapError("conflict", `The branch "${branch}" has no commit yet. Commit first.`);
  return { branch, head: commit };
}

/** The branch of a fork can go into the one of the same name in its parent. */
function whyNothingToPropose(
  branch: string | null,
  base: Base,
  distance?: Distance,
  remote?: string,
): string | undefined {
  if (branch === base.branch && [branch, `${remote}/${branch}`].includes(base.ref))
    return `"${branch}" is the base branch, and a pull request needs another. Make a new branch first.`;
  return distance?.ahead === 0 ? `The branch has no commit that ${base.ref} lacks. Commit the work first.` : undefined;
}

async function distanceTo(repository: Repository, ref: string): Promise<Distance | undefined> {
  const counted = await repository.tryLook(["rev-list", "--left-right", "--count", `HEAD...${ref}`, "--"]);
  if (counted.code !== 0) return undefined;
  const [ahead = 0, behind = 0] = counted.stdout.split("\t").map(Number);
  const name = (await repository.tryLook(["rev-parse", "--abbrev-ref", ref])).stdout.trim();
  return { name: name || ref.replace(refOf(""), ""), ahead, behind };
}

/** One commit gives its own message. Several give the first one's subject, and a list of all. */
async function suggestText(repository: Repository, base: Base | undefined): Promise<BranchStatus["suggested"]> {
  const range = base ? [`--max-count=${MOST_COMMITS}`, `${base.ref}..HEAD`] : ["--max-count=1"];
  const args = ["log", "--no-show-signature", "--no-merges", "--reverse", "-z", "--format=%s%n%b", ...range, "--"];
  const messages = records((await repository.tryLook(args)).stdout).map((message) => message.split("\n"));
  const [[title = "", ...rest] = [], ...others] = messages;
  const lines = others.length > 0 ? messages.map(([subject]) => `- ${subject}`) : rest;
  return { title: oneLine(title, 256), body: lines.join("\n").trim().slice(0, 20_000) };
}
