// Pushing and fetching one branch. Nothing here can force a push, whatever git's config says.
// A worker can write its worktree's config and files, which name addresses, helpers and hooks. So for a task, the
// `checkout` of these functions is the user's.
import type { Finished } from "../../platform/programs.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { configOf, remotesOf } from "./base.ts";
import { gitFailed } from "./repository.ts";
import type { Repository } from "./repository.ts";

const SIGN_IN = /Authentication failed|could not read (Username|Password)|Permission denied \(|Host key verification/;
const NO_RIGHT = /Permission to .* denied|returned error: 403/;

export interface Push {
  remote: string;
  branch: string;
  /** The commit that was shown or checked. It is pushed even if the branch has moved since. */
  commit: string;
  /** The work tree that is on the branch. */
  folder: string;
}

/** The remote to push a branch to. A remote that the branch only began from, such as `upstream`, does not count. */
export async function pushRemoteOf(checkout: Repository, branch?: string): Promise<string> {
  const ofBranch = async (key: string): Promise<string | undefined> =>
    branch && configOf(checkout, `branch.${branch}.${key}`);
  const [remotes, own, usual, tracked, merge] = await Promise.all([
    remotesOf(checkout),
    ofBranch("pushRemote"),
    configOf(checkout, "remote.pushDefault"),
    ofBranch("remote"),
    ofBranch("merge"),
  ]);
  const chosen = own ?? usual;
  if (chosen && !remotes.includes(chosen))
    throw new CodeTapError(
      "unavailable",
      `git's setting ${own ? `branch.${branch}.pushRemote` : "remote.pushDefault"} names no remote. Set it to one that \`git remote\` lists.`,
    );
  const wanted = [chosen, merge === `refs/heads/${branch}` && tracked, "origin", remotes.length === 1 && remotes[0]];
  const remote = wanted.find((name) => name && remotes.includes(name));
  if (remote) return remote;
  throw new CodeTapError(
    "unavailable",
    remotes.length === 0
      ? "This repository has no remote to push to. Add one with `git remote add origin URL`."
      : `None of the remotes (${remotes.join(", ")}) is named origin. Choose one with \`git config remote.pushDefault NAME\`.`,
  );
}

export function trackingRefOf(remote: string, branch: string): string {
  return `refs/remotes/${remote}/${branch}`;
}

/** Pushes to the branch of the same name. `what` says what a failure means. */
export async function pushBranch(checkout: Repository, push: Push, what: string): Promise<void> {
  const { remote, branch, commit } = push;
  const ref = `refs/heads/${branch}`;
  // A mirror is pushed with force. So is a refspec with no colon, if one in the config matches it and has a `+`.
  const args = ["-c", `remote.${remote}.mirror=false`, "push", "--porcelain", "--", remote, `${commit}:${ref}`];
  const result = await checkout.changeForUser(args);
  if (result.code !== 0) throw await refusal(checkout, push, what, result);
  // A clone of a single branch keeps no note of the others.
  await checkout.changeForUser(["update-ref", "--no-deref", trackingRefOf(remote, branch), commit]);
  // `--set-upstream` does nothing for a commit.
  if (await configOf(checkout, `branch.${branch}.merge`)) return;
  await checkout.changeForUser(["config", `branch.${branch}.remote`, remote]);
  await checkout.changeForUser(["config", `branch.${branch}.merge`, ref]);
}

/** A branch that the remote does not have is no fault, and no longer counts as pushed. */
export async function fetchBranch(checkout: Repository, remote: string, branch: string): Promise<void> {
  const ref = `refs/heads/${branch}`;
  const note = trackingRefOf(remote, branch);
  const listed = await checkout.changeForUser(["ls-remote", "--", remote, ref]);
  if (listed.code !== 0) throw unreached(remote, "Nothing was fetched", listed);
  if (!listed.stdout.includes(`\t${ref}\n`)) {
    await checkout.changeForUser(["update-ref", "--no-deref", "-d", note]);
    return;
  }
  // With no `--refmap`, a mirror's config would also move the local branch.
  const options = ["--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--refmap="];
  const result = await checkout.changeForUser(["fetch", ...options, "--", remote, `+${ref}:${note}`]);
  if (result.code !== 0) throw unreached(remote, "Nothing was fetched", result);
}

async function refusal(
  checkout: Repository,
  { remote, branch, folder }: Push,
  what: string,
  result: Finished,
): Promise<CodeTapError> {
  // git translates its messages, but not these lines.
  const verdict = /^!\t.*\t(.*)$/m.exec(result.stdout)?.[1];
  if (verdict?.startsWith("[rejected]")) {
    // Fetch, so that the branch shows how far it is behind.
    await fetchBranch(checkout, remote, branch).catch(() => undefined);
    return new CodeTapError(
      "conflict",
      `${what}: ${remote}/${branch} has commits that this branch lacks, and CodeTap never forces a push. Run \`git pull --no-rebase ${remote} ${branch}\` in ${folder}, and try again.`,
    );
  }
  if (verdict) {
    const fix = "If the branch is protected, make a new branch and open a pull request";
    return gitFailed(`${what}: ${remote} refused it. ${fix}`, { ...result, stdout: verdict });
  }
  if (result.code !== 1) return unreached(remote, what, result);
  return gitFailed(`${what}: the pre-push hook refused it. Fix what it names, and try again`, result);
}

function unreached(remote: string, what: string, result: Finished): CodeTapError {
  const cause = SIGN_IN.test(result.stderr)
    ? `git cannot sign in to ${remote} without a prompt. Run \`gh auth setup-git\`, or add your key with \`ssh-add\``
    : NO_RIGHT.test(result.stderr)
      ? `you have no right to that on ${remote}. Fork the repository with \`gh repo fork --remote\`, and try again`
      : `git failed on ${remote}. Check the network, and the address that \`git remote -v\` shows`;
  return gitFailed(`${what}: ${cause}`, result);
}
