import type { CoreApi } from "../../core/api.ts";
import { isInside } from "../../platform/folders.ts";
import type { BranchStatus, PullRequestBody, PushBranchBody } from "../../protocol/branch.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { PullRequest } from "../../protocol/pull-request.ts";
import { baseOf, baseRemoteOf } from "../changes/base.ts";
import { fetchBranch, pushBranch, pushRemoteOf } from "../changes/push.ts";
import { branchOf, refuseIfBadName } from "../changes/refs.ts";
import { gitFailed } from "../changes/repository.ts";
import { Forge } from "../pull-requests/forge.ts";
import type { PullRequests } from "../pull-requests/pull-requests.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { refuseIfLeaking } from "../worktrees/leaks.ts";
import { pushable, readBranch } from "./branch-status.ts";
import { type Place, placeOf } from "./place.ts";

const NOT_PUSHED = "Nothing was pushed";

/** Takes the work of any session to a branch, a remote and a pull request. */
export class Shipping {
  readonly #core: CoreApi;
  readonly #tasks: Tasks;
  readonly #pullRequests: PullRequests;

  constructor(core: CoreApi, tasks: Tasks, pullRequests: PullRequests) {
    this.#core = core;
    this.#tasks = tasks;
    this.#pullRequests = pullRequests;
  }

  async status(id: string): Promise<BranchStatus> {
    return readBranch(await this.#placeOf(id));
  }

  newBranch(id: string, name: string): Promise<BranchStatus> {
    return this.#change(id, async (place) => {
      const { repository, task } = place;
      if (task)
        throw new CodeTapError(
          "conflict",
          `A task stays on its branch, "${task.tree.site.branch}". Push that one, or land it.`,
        );
      await refuseIfBadName(repository, name);
      const result = await repository.changeForUser(["switch", "--quiet", "--no-track", "--create", name]);
      // A hook that runs afterwards can fail too.
      if (result.code !== 0 && (result.code === 128 || (await branchOf(repository)) !== name))
        throw gitFailed(`The branch "${name}" was not made. Choose another name, or fix what git says`, result);
      for (const live of this.#core.lifecycle.all()) if (isInside(repository.root, live.record.cwd)) live.locateAgain();
      return readBranch(place);
    });
  }

  fetch(id: string): Promise<BranchStatus> {
    return this.#change(id, async (place) => {
      const { repository, checkout } = place;
      const branch = await branchOf(repository);
      const remote = await pushRemoteOf(checkout, branch);
      const [base, baseRemote = remote] = await Promise.all([baseOf(checkout), baseRemoteOf(checkout)]);
      if (branch) await fetchBranch(checkout, remote, branch);
      if (base && (base.branch !== branch || baseRemote !== remote))
        await fetchBranch(checkout, baseRemote, base.branch);
      return readBranch(place);
    });
  }

  push(id: string, { seen }: PushBranchBody): Promise<BranchStatus> {
    return this.#change(id, async (place) => {
      const { checkout, env, task } = place;
      const pushed = pushable(await statusIfSeen(place, seen), task);
      const remote = await pushRemoteOf(checkout, pushed.branch);
      if (task) await refuseIfLeaking(task.tree);
      await pushTo(remote, place, pushed);
      const sessionId = task?.id ?? this.#core.records.get(id).id;
      for (const { url, state, branch } of this.#pullRequests.of(sessionId))
        if (state === "open" && branch === pushed.branch) this.#pullRequests.follow({ sessionId, url }, pushed, env);
      return readBranch(place);
    });
  }

  openPullRequest(id: string, { seen, base, ...text }: PullRequestBody): Promise<PullRequest> {
    return this.#change(id, async (place) => {
      const { checkout, env, task } = place;
      const status = await statusIfSeen(place, seen);
      if (task) return this.#land(task, { base, ...text });
      const pushed = pushable(status, task);
      const forge = await Forge.find(checkout, env, pushed.branch);
      const problem = [undefined, status.base?.branch].includes(base) && status.pullRequestProblem;
      if (problem) throw new CodeTapError("conflict", problem);
      const open = await forge.findOpen(NOT_PUSHED);
      await pushTo(forge.remote, place, pushed);
      const { title = status.suggested.title || pushed.branch, body = status.suggested.body, draft } = text;
      const url = open ?? (await forge.create({ title, body, base, draft }));
      return this.#pullRequests.follow({ sessionId: this.#core.records.get(id).id, url }, pushed, env);
    });
  }

  /** It also finds a pull request that the agent, or the user at the desk, has opened for the branch. */
  async refreshPullRequests(id: string): Promise<PullRequest[]> {
    const { id: sessionId } = this.#core.records.get(id);
    await this.#discover(sessionId).catch((error: unknown) => {
      // Those that are known tell their own problem, and need no folder.
      if (this.#pullRequests.of(sessionId).length === 0) throw error;
    });
    return this.#pullRequests.refresh(sessionId);
  }

  async #discover(sessionId: string): Promise<void> {
    const { repository, checkout, env } = await this.#placeOf(sessionId);
    const branch = await branchOf(repository);
    const url = branch && (await (await Forge.find(checkout, env, branch)).findOpen("No pull request was found"));
    if (url && !this.#pullRequests.find({ sessionId, url }))
      this.#pullRequests.follow({ sessionId, url }, undefined, env);
  }

  /** A task's work goes through its checks. */
  async #land(
    { id: taskId, tree }: NonNullable<Place["task"]>,
    { base, ...text }: PullRequestBody,
  ): Promise<PullRequest> {
    const own = tree.site.base;
    if ((base ?? own) !== own)
      throw new CodeTapError("bad_request", `This task lands on "${own}". Leave the base out.`);
    const { landed } = await this.#tasks.land(taskId, { how: "pull-request", pullRequest: text });
    const pullRequest = this.#pullRequests.find({ sessionId: taskId, url: landed?.url ?? "" });
    if (pullRequest) return pullRequest;
    throw new CodeTapError("not_found", "The task was removed meanwhile. Look for its pull request on GitHub.");
  }

  async #change<T>(id: string, work: (place: Place) => Promise<T>): Promise<T> {
    const place = await this.#placeOf(id);
    return this.#core.locks.withLock(`branch ${place.repository.root}`, () => work(place));
  }

  /** Hooks, credential helpers and gh need the project's variables. */
  async #placeOf(id: string): Promise<Place> {
    const { cwd } = this.#core.records.get(id);
    return placeOf(cwd, await this.#core.environments.recent(cwd), this.#tasks);
  }
}

function pushTo(remote: string, place: Place, { branch, head }: ReturnType<typeof pushable>): Promise<void> {
  return pushBranch(place.checkout, { remote, branch, commit: head, folder: place.repository.root }, NOT_PUSHED);
}

async function statusIfSeen(place: Place, seen: PushBranchBody["seen"]): Promise<BranchStatus> {
  const status = await readBranch(place);
  if (!seen || (seen.branch === status.branch && seen.commit === status.commit)) return status;
  throw new CodeTapError("conflict", `${NOT_PUSHED}, because the branch has changed since you looked. Look again.`);
}
