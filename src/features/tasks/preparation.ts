import { once } from "node:events";
import fs from "node:fs";
import { OtherProvider } from "../../core/api.ts";
import { UPLOADS_PER_MESSAGE } from "../../protocol/upload-rules.ts";
import type { StoredUpload } from "../../protocol/upload.ts";
import { startDev } from "./dev-output.ts";
import { noteChangesBeforeFix } from "./fix-guard.ts";
import { markSpec } from "./parts.ts";
import type { Parts } from "./parts.ts";
import { setUp } from "./set-up.ts";
import type { TaskRecord } from "./table.ts";
import { briefing } from "./texts.ts";
import { givePorts, variablesOf } from "./variables.ts";

/** Our own messages to a worker, as against the user's and the lead's. */
export const OWN_MESSAGE = "task-";

/** Takes a task from the queue to a worker that has its brief: the worktree, the set-up command, the launch. */
export async function prepare(parts: Parts, task: TaskRecord, signal: AbortSignal): Promise<void> {
  const { board, worktrees } = parts;
  const tree = await worktrees.open(task);
  const isRemade = !(await tree.own());
  if (isRemade) await worktrees.withLock(task.repository, () => tree.checkOut());
  if (!task.hasStarted) board.update(task, { startCommit: (await tree.catchUp()) ?? task.startCommit });
  await givePorts(parts, task);
  await setUp(parts, task, tree, signal, isRemade);
  signal.throwIfAborted();
  await startDev(parts, task, tree);
  await noteChangesBeforeFix(parts, task, tree);
  await queueBrief(parts, task);
  signal.throwIfAborted();
  await launch(parts, task, signal);
}

/** The message's id follows from the attempt, so a daemon that takes over does not send it again. */
async function queueBrief(parts: Parts, task: TaskRecord): Promise<void> {
  const { outbox, queue } = parts.core;
  const id = `${OWN_MESSAGE}brief-${task.attempt}`;
  if (outbox.find(task.id, id)) return;
  const { uploads, others } = task.errand ? { uploads: [], others: [] } : await attach(parts, task);
  // Only the user's own words may attach an `@file`.
  const fromUser = task.fromUser && !task.spec && !task.hasStarted;
  queue.enqueue(
    task.id,
    { id, text: task.errand ?? briefing(task, others), as: "text", uploads },
    { fromUser, first: true },
  );
}

async function launch(parts: Parts, task: TaskRecord, signal: AbortSignal): Promise<void> {
  const { core, board, worktrees } = parts;
  if (!core.lifecycle.get(task.id))
    core.records.table.save({ ...core.records.get(task.id), variables: variablesOf(task) });
  const body = { sessionId: task.id, env: worktrees.callerEnvs.get(task.id) };
  const started = await core.sessions.resume(body, { despiteHold: true }).catch((error: unknown) => {
    if (error instanceof OtherProvider) return error;
    throw error;
  });
  if (started instanceof OtherProvider) {
    signal.throwIfAborted();
    const mayGoOn = await Promise.race([started.answered, once(signal, "abort")]);
    signal.throwIfAborted();
    if (mayGoOn) return launch(parts, task, signal);
    const reason = "Its worker would have used another provider or account. A retry asks again.";
    return board.cutOff(task, "stopped", { reason });
  }
  const { announcement = task.announcement } = started;
  board.move(task, "working", { hasStarted: true, errand: undefined, announcement });
  markSpec(parts, task, "in progress");
}

/** A spec that is not committed is not in the worktree, so its pictures and PDFs go with the message. */
async function attach({ uploads }: Parts, task: TaskRecord): Promise<{ uploads: StoredUpload[]; others: string[] }> {
  const sent = (task.uploads ?? []).filter(({ path }) => fs.existsSync(path));
  const others: string[] = [];
  for (const [index, { name, path }] of (task.spec?.attachments ?? []).entries()) {
    if (!fs.existsSync(path)) continue;
    const bytes = async function* (): AsyncIterable<Buffer> {
      yield await fs.promises.readFile(path);
    };
    const hasRoom = sent.length < UPLOADS_PER_MESSAGE;
    const upload = hasRoom && (await uploads.save(task.id, `spec-${index}`, name, bytes()).catch(() => undefined));
    if (upload) sent.push(upload);
    else others.push(path);
  }
  return { uploads: sent, others };
}

/** Puts a task back in the queue. The messages that waited for the user go with it. */
export function requeue({ board, core }: Parts, task: TaskRecord, patch: Partial<TaskRecord>): void {
  core.db.transaction(() => {
    for (const message of core.outbox.unsettled(task.id))
      if (message.id.startsWith(OWN_MESSAGE)) core.queue.cancelIfWaiting(message);
    board.cutOff(task, "queued", { attempt: task.attempt + 1, returns: 0, obstacle: undefined, ...patch });
    core.queue.releaseAll(task.id);
  });
}
