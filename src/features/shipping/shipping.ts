import type { CoreApi } from "../../core/api.ts";
import { realFolder } from "../../platform/folders.ts";
import type { Env } from "../../platform/home.ts";
import type { BranchStatus, PullRequestBody, PushBranchBody } from "../../protocol/branch.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { PullRequest } from "../../protocol/pull-request.ts";
import type { Task } from "../../protocol/task.ts";
import { baseOf, baseRemoteOf } from "../changes/base.ts";
import { change } from "../changes/commit.ts";
import { fetchBranch, pushBranch, pushRemoteOf } from "../changes/push.ts";
import { gitFailed, Repository } from "../changes/repository.ts";
import { Forge } from "../pull-requests/forge.ts";
import type { PullRequests } from "../pull-requests/pull-requests.ts";
import { refuseIfBadName } from "../tasks/git/origin.ts";
import { branchOf, refOf } from "../tasks/git/refs.ts";
import type { Tasks } from "../tasks/tasks.ts";
import { pushable, readBranch } from "./branch-status.ts";

const NOT_PUSHED = "Nothing was pushed";

/** The work tree of a session. */
interface Place {
  sessionId: string;
  repository: Repository;
  env: Env;
  /** The task whose worktree it is. */
  task?: Task;
}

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
    return statusOf(await this.#placeOf(id));
  }

  newBranch(id: string, name: string): Promise<BranchStatus> {
    return this.#change(id, async (place) => {
      const { repository, task } = place;
      if (task)
        throw new CodeTapError("conflict", `A task stays on its branch, "${task.branch}". Push that one, or land it.`);
      await refuseIfBadName(repository, name);
      const result = await change(repository, ["switch", "--quiet", "--no-track", "--create", name]);
      // A hook that runs afterwards can fail too.
      if (result.code !== 0 && (result.code === 128 || (await branchOf(repository)) !== name))
        throw gitFailed(`The branch "${name}" was not made. Choose another name, or fix what git says`, result);
      return statusOf(place);
    });
  }

  fetch(id: string): Promise<BranchStatus> {
    return this.#change(id, async (place) => {
      const { repository } = place;
      const branch = await branchOf(repository);
      const remote = await pushRemoteOf(repository, branch);
      const [base, baseRemote = remote] = await Promise.all([baseOf(repository), baseRemoteOf(repository)]);
      if (branch) await fetchBranch(repository, remote, branch);
      if (base && (base.branch !== branch || baseRemote !== remote))
        await fetchBranch(repository, baseRemote, base.branch);
      return statusOf(place);
    });
  }

  push(id: string, { seen }: PushBranchBody): Promise<BranchStatus> {
    return this.#change(id, async (place) => {
      const { repository, env, task } = place;
      const pushed = pushable(await statusIfSeen(place, seen));
      const remote = await pushRemoteOf(repository, pushed.branch);
      if (task) await this.#tasks.refuseIfLeaking(task.taskId);
      await pushBranch(repository, remote, pushed.branch, NOT_PUSHED);
      const sessionId = ownerOf(place);
      for (const { url, state, branch } of this.#pullRequests.of(sessionId))
        if (state === "open" && branch === pushed.branch) this.#pullRequests.follow({ sessionId, url }, pushed, env);
      return statusOf(place);
    });
  }

  openPullRequest(id: string, { seen, base, ...text }: PullRequestBody): Promise<PullRequest> {
    return this.#change(id, async (place) => {
      const { sessionId, repository, env, task } = place;
      const status = await statusIfSeen(place, seen);
      if (task) return this.#land(task, { base, ...text });
      const pushed = pushable(status);
      const forge = await Forge.find(repository, env, pushed.branch);
      const problem = [undefined, status.base?.branch].includes(base) && status.pullRequestProblem;
      if (problem) throw new CodeTapError("conflict", problem);
      const open = await forge.findOpen(NOT_PUSHED);
      await pushBranch(repository, forge.remote, pushed.branch, NOT_PUSHED);
      const { title = status.suggested.title || pushed.branch, body = status.suggested.body, draft } = text;
      const url = open ?? (await forge.create({ title, body, base, draft }));
      return this.#pullRequests.follow({ sessionId, url }, pushed, env);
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
    const { repository, env } = await this.#placeOf(sessionId);
    const branch = await branchOf(repository);
    const url = branch && (await (await Forge.find(repository, env, branch)).findOpen("No pull request was found"));
    if (url && !this.#pullRequests.find({ sessionId, url }))
      this.#pullRequests.follow({ sessionId, url }, undefined, env);
  }

  /** A task's work goes through its checks. */
  async #land({ taskId, base: own }: Task, { base = own, ...text }: PullRequestBody): Promise<PullRequest> {
    if (base !== own) throw new CodeTapError("bad_request", `This task lands on "${own}". Leave the base out.`);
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
    const { id: sessionId, cwd } = this.#core.records.get(id);
    const folder = realFolder(cwd);
    const env = await this.#core.environments.recent(cwd);
    const repository = await Repository.find(folder, env);
    if (!repository)
      throw new CodeTapError("unsupported", `${folder} is not in a git work tree. Run \`git init\` there.`);
    const task = this.#tasks.list().find(({ worktree }) => worktree === repository.root);
    return { sessionId, repository, env, task };
  }
}

function ownerOf({ task, sessionId }: Place): string {
  return task?.taskId ?? sessionId;
}

async function statusOf({ repository, env, task }: Place): Promise<BranchStatus> {
  const base = task && { ref: refOf(task.base), branch: task.base };
  return { ...(await readBranch(repository, env, base)), taskId: task?.taskId };
}

async function statusIfSeen(place: Place, seen: PushBranchBody["seen"]): Promise<BranchStatus> {
  const status = await statusOf(place);
  if (!seen || (seen.branch === status.branch && seen.commit === status.commit)) return status;
  throw new CodeTapError("conflict", `${NOT_PUSHED}, because the branch has changed since you looked. Look again.`);
}
