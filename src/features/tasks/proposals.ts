// What a task does while its work is in a pull request.
import type { PullRequest } from "../../protocol/pull-request.ts";
import { failedChecksText } from "../pull-requests/texts.ts";
import { noteLanding } from "./parts.ts";
import type { Parts } from "./parts.ts";
import { isFixDue, isOutcome } from "./phases.ts";
import { requeue } from "./preparation.ts";
import type { Proposal, TaskRecord } from "./table.ts";

/** The proposal after a landing has pushed. Only a landing by the user resets the number of fixes. */
export function proposalAfter(
  { core }: Parts,
  { proposal }: TaskRecord,
  { url, proved, ...push }: Proposal["pushes"][number] & Pick<Proposal, "url" | "proved">,
): Proposal {
  const earlier = proposal?.url === url ? proposal.pushes.filter(({ commit }) => commit !== push.commit) : [];
  const fixesLeft = proposal?.isFixing ? proposal.fixesLeft : core.config.tasks.fixes;
  return { url, pushes: [...earlier, push], proved, fixesLeft };
}

/** Acts on the pull request as it is now. Says whether a fix is ready to be pushed to it. */
export function followProposal(parts: Parts, task: TaskRecord): boolean {
  const { pullRequests } = parts;
  const { id: sessionId, proposal, phase } = task;
  if (!proposal || task.landing) return false;
  const followed = { sessionId, url: proposal.url };
  const pullRequest = pullRequests.find(followed) ?? pullRequests.follow(followed);
  if (isFixDue(task) && pullRequest.state === "open") return true;
  if (isOutcome(phase)) stopFixing(parts, sessionId);
  if (pullRequest.state === "merged") merged(parts, task, proposal, pullRequest);
  else if (phase === "proposed") handFailuresOver(parts, task, proposal, pullRequest);
  return false;
}

/** From here on, the worker's work waits for the user to land it. A landing that is under way has its work already. */
export function stopFixing({ board }: Parts, id: string): void {
  const task = board.find(id);
  if (task?.proposal?.isFixing && !task.landing) board.update(task, { proposal: withoutFixing(task.proposal) });
}

export function withoutFixing(proposal: Proposal): Proposal {
  return { ...proposal, isFixing: undefined, beforeFix: undefined };
}

/** A task that was removed while its pull request was open still lands when that is merged. */
export function followRemoved(parts: Parts): void {
  const { core, board, pullRequests } = parts;
  for (const task of board.table.removed()) {
    const { id: sessionId, proposal, base } = task;
    const session = core.records.table.find(sessionId);
    const pullRequest = proposal && pullRequests.find({ sessionId, url: proposal.url });
    if (pullRequest && pullRequest.state !== "merged") continue;
    core.db.transaction(() => {
      board.table.forgetRemoved(sessionId);
      if (!pullRequest || !session || leftBehind(proposal, pullRequest)) return;
      if (proposal.proved) noteLanding(parts, task, proposal.proved);
      core.records.table.save(Object.assign(session, { landed: { base, url: proposal.url } }));
      if (!core.lifecycle.get(sessionId)) core.records.publish(session);
    });
  }
}

/** The worker may be at work again. Its next checks then find out whether it has anything new. */
function merged(parts: Parts, task: TaskRecord, proposal: Proposal, pullRequest: PullRequest): void {
  const { board, core } = parts;
  const earlier = leftBehind(proposal, pullRequest);
  const landed = task.landed && { ...task.landed, at: core.clock.now() };
  const patch = { proposal: undefined, landed, landedContent: earlier ? earlier.content : task.landedContent };
  // The worker or the user may have pushed the newer work without a landing.
  const mayHaveAll = task.phase === "ready" && !earlier && pullRequest.head !== task.landed?.commit;
  core.db.transaction(() => {
    if (!earlier && proposal.proved) noteLanding(parts, task, proposal.proved);
    if (task.phase === "proposed") board.move(task, earlier ? "ready" : "landed", patch);
    else if (mayHaveAll) board.move(task, "checking", { ...patch, afterTurn: false });
    else board.update(task, patch);
  });
}

/** The push that was merged, if a later one came too late. */
function leftBehind({ pushes }: Proposal, { head }: PullRequest): Proposal["pushes"][number] | undefined {
  return pushes.slice(0, -1).find(({ commit }) => commit === head);
}

function handFailuresOver(parts: Parts, task: TaskRecord, proposal: Proposal, pullRequest: PullRequest): void {
  const { board, core, pullRequests } = parts;
  const { url, fixesLeft } = proposal;
  const failed = pullRequest.checks.filter(({ state, isSent }) => state === "failed" && !isSent);
  if (fixesLeft === 0 || failed.length === 0 || failed.some(({ log }) => log === undefined)) return;
  // What the user has sent goes first, and what waits for the user must not be let go with this.
  if (board.describe(task).state !== "proposed" || core.outbox.hasHeld(task.id)) return;
  const errand = `${failedChecksText(url, failed)}\n\nDo not push. CodeTap pushes your fix once the task's own checks pass.`;
  core.db.transaction(() => {
    pullRequests.markSent(
      { sessionId: task.id, url },
      failed.map(({ id }) => id),
    );
    requeue(parts, task, { errand, proposal: { ...proposal, fixesLeft: fixesLeft - 1, isFixing: true } });
  });
}
