import { isDiskFull } from "../../platform/disk.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { LandBody } from "../../protocol/task.ts";
import { treeOf } from "../changes/refs.ts";
import type { Worktree } from "../worktrees/worktree.ts";
import { askAboutStrays } from "./dev-output.ts";
import { refuseIfNotOnlyFix } from "./fix-guard.ts";
import { type Delivery, type Gate } from "./git/gate.ts";
import { merge } from "./git/merge.ts";
import { obstacleOf, Obstructed } from "./git/obstacle.ts";
import { openPullRequest } from "./git/pull-request.ts";
import { beginResolving } from "./git/work.ts";
import { noteLanding } from "./parts.ts";
import type { Parts } from "./parts.ts";
import { isOutcome } from "./phases.ts";
import { requeue } from "./preparation.ts";
import { runChecks, withoutResults } from "./proof.ts";
import { proposalAfter, withoutFixing } from "./proposals.ts";
import { noteMerge } from "./set-up.ts";
import type { TaskRecord } from "./table.ts";
import { conflictErrand, landingErrand, pullRequestBody } from "./texts.ts";

type Landing = NonNullable<TaskRecord["landing"]>;

const FIX_MESSAGE = "Fix the failed checks";

/** Why a landing is aborted if the next daemon should go on with it. */
export const DAEMON_STOPS = new CodeTapError(
  "offline",
  "CodeTap is stopping. It goes on with the landing when it starts.",
);

/** Throws while the worker is at work. */
export function refuseIfAtWork({ board }: Parts, task: TaskRecord): void {
  const { state } = board.describe(task);
  if (isOutcome(task.phase) && state !== "working" && state !== "waiting") return;
  throw new CodeTapError("conflict", `The task is ${state}. Wait for it to end, or stop it.`);
}

export function refuseIfNotLandable(parts: Parts, task: TaskRecord, { force }: LandBody): void {
  if (task.isCleared) throw new CodeTapError("conflict", "The task has landed, and its worktree is gone. Remove it.");
  if (task.kind === "scout")
    throw new CodeTapError(
      "unsupported",
      "A scout task leaves a report, and has nothing to land. Read it, and remove it.",
    );
  refuseIfAtWork(parts, task);
  const { state, reason = "" } = parts.board.describe(task);
  if (force || state === "ready" || state === "proposed" || state === "landed") return;
  const [why] = reason.split("\n");
  throw new CodeTapError("needs_consent", `The task is not proved done. ${why}\nLanding it all the same needs force.`);
}

/** The landing is stored first. The next daemon finishes one that was cut off, if the work is still the same. */
export async function land(parts: Parts, task: TaskRecord, landing: Landing, signal: AbortSignal): Promise<void> {
  const { board, core, worktrees, pullRequests } = parts;
  const { how = "merge" } = landing;
  const isTakenUp = landing === task.landing;
  const under = board.all().find(({ repository, branch }) => repository === task.repository && branch === task.base);
  board.update(task, { landing, obstacle: undefined });
  try {
    const tree = await worktrees.open(task);
    const delivery = deliveryOf(parts, task, tree, { landing, isTakenUp });
    if (!task.proposal?.isFixing) await askAboutStrays(parts, task, tree);
    const isChecked = !landing.force && task.criteria.some(({ command }) => command);
    if (isChecked) delivery.gate = gateOf(parts, task, tree, signal);
    const deliver = async (): Promise<{ commit: string; fork?: string; url?: string }> => {
      signal.throwIfAborted();
      board.setStep(task);
      if (how === "pull-request") {
        const onlyTo = task.proposal?.isFixing && task.proposal.url;
        const { body = pullRequestBody(task), ...text } = landing.pullRequest ?? {};
        return openPullRequest(tree, delivery, { ...text, usualTitle: task.title, body, onlyTo });
      }
      if (under && (core.lifecycle.get(under.id)?.isInTurn || under.phase === "checking"))
        throw new CodeTapError(
          "conflict",
          `It lands in the worktree of "${under.title}", which is at work. Wait for that.`,
        );
      return merge(tree, delivery);
    };
    const isBehindAnother = board.all().some((other) => other !== task && other.landing && isOnSameBase(task, other));
    if (isBehindAnother) board.setStep(task, "Waiting for another landing");
    const done = await core.locks.withLock(`landing ${task.base} ${task.repository}`, deliver);
    if (how === "merge" && under?.phase === "ready") board.move(under, "checking", { afterTurn: false });
    const landed = { how, commit: done.commit, url: done.url, at: core.clock.now() };
    const landedContent = await treeOf(tree.main, done.commit);
    // Results from other content prove nothing about this work.
    const criteria = isChecked || landedContent === task.provedOn ? task.criteria : withoutResults(task);
    const proved = isChecked || task.phase === "ready" || task.proposal?.proved ? criteria : undefined;
    const { commit, fork, url } = done;
    const patch = { landed, landedContent, fork, landing: undefined, conflicts: undefined };
    core.db.transaction(() => {
      if (url === undefined) {
        if (proved) noteLanding(parts, task, proved);
        return board.move(task, "landed", { ...patch, proposal: undefined });
      }
      pullRequests.follow({ sessionId: task.id, url }, { branch: task.branch, head: commit }, tree.env);
      const proposal = proposalAfter(parts, task, { url, commit, content: landedContent, proved });
      board.move(task, "proposed", { ...patch, proposal });
    });
    for (const other of board.all().filter((one) => isOnSameBase(task, one))) await worktrees.measure(other);
  } catch (error) {
    // After a full disk or a stop of the daemon, the landing stays stored and is finished later.
    if (isDiskFull(error) || signal.reason === DAEMON_STOPS) throw error;
    board.setStep(task);
    const obstacle = obstacleOf(error);
    // The user lands whatever follows, so that a hook and a check cannot keep the worker going for ever.
    const patch = { landing: undefined, obstacle, proposal: task.proposal && withoutFixing(task.proposal) };
    if (error instanceof ChecksFailed) requeue(parts, task, { ...patch, errand: landingErrand(task) });
    else board.update(task, patch);
    await worktrees.measure(task);
    throw error;
  }
}

function isOnSameBase(task: TaskRecord, other: TaskRecord): boolean {
  return other.repository === task.repository && other.base === task.base;
}

/** A landing that `isTakenUp` was cut off earlier. */
function deliveryOf(
  parts: Parts,
  task: TaskRecord,
  tree: Worktree,
  { landing, isTakenUp }: { landing: Landing; isTakenUp: boolean },
): Delivery {
  const { board, core } = parts;
  const typed = landing.message?.trim();
  let isUnconfirmed = isTakenUp && !task.proposal?.isFixing;
  let hasBeenCommitted = false;
  return {
    conflicts: task.conflicts ?? [],
    message: typed || (task.proposal?.isFixing ? FIX_MESSAGE : task.title),
    isOwnMessage: Boolean(typed),
    async onWork({ content, draft }) {
      if (task.proposal?.isFixing) await refuseIfNotOnlyFix(parts, task, tree, { draft, hasBeenCommitted });
      hasBeenCommitted = true;
      if (isUnconfirmed && content !== landing.content)
        throw new CodeTapError(
          "conflict",
          "CodeTap was stopped while the task landed. Look at its work, and land it again.",
        );
      if (core.lifecycle.get(task.id)?.isInTurn)
        throw new CodeTapError("conflict", "The worker has begun another turn. Wait for it, and land again.");
      isUnconfirmed = false;
      board.update(task, { landing: { ...landing, content } });
    },
  };
}

function gateOf(parts: Parts, task: TaskRecord, tree: Worktree, signal: AbortSignal): Gate {
  return {
    admits: (content) => content === task.provedOn,
    merged: (paths, hasReplaced) => noteMerge(parts, task, paths, hasReplaced),
    async check() {
      const failure = await runChecks(parts, task, tree, signal);
      if (failure) throw new ChecksFailed(task, failure);
    },
  };
}

class ChecksFailed extends Obstructed {
  constructor({ base }: TaskRecord, failure: string) {
    const text = `Nothing landed on "${base}", because the result would fail. ${failure}\nThe failure has gone to the worker.`;
    super({ kind: "refused", text, files: [] });
  }
}

/** Returns what to tell the worker, or nothing if the conflict has gone meanwhile. */
export async function handOver(parts: Parts, task: TaskRecord): Promise<string | undefined> {
  const { board, worktrees } = parts;
  refuseIfAtWork(parts, task);
  if (task.obstacle?.kind !== "conflict")
    throw new CodeTapError("conflict", "The task has no conflict to resolve. Try to land it first.");
  const conflicts = await beginResolving(await worktrees.open(task), task.conflicts ?? [], task.title, (...merge) =>
    noteMerge(parts, task, ...merge),
  );
  board.update(task, { conflicts });
  return conflicts.length > 0 ? conflictErrand(task, conflicts) : undefined;
}
