import type { Task } from "../../protocol/task.ts";
import type { Parts } from "./parts.ts";
import { isDelivered, isFixDue, isOutcome } from "./phases.ts";
import type { TaskRecord } from "./table.ts";
import { newsForLead } from "./texts.ts";
import { Timers } from "./timers.ts";

/** A dialog can come and go by itself, and a request that the user answers at once is not worth a lead's turn. */
const REQUEST_MS = 2000;

/** Says once, also across a restart, that a task has finished or needs something: to listeners, and to its lead. */
export class News {
  readonly #parts: Parts;
  readonly #listeners: ((task: Task) => void)[] = [];
  readonly #requests: Timers;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#requests = new Timers(parts.core.clock);
  }

  subscribe(listener: (task: Task) => void): void {
    this.#listeners.push(listener);
  }

  look(task: TaskRecord): void {
    const { board } = this.#parts;
    if ((isOutcome(task.phase) && !isFixDue(task)) || task.alarm) return this.#tell(task, keyOf(task));
    const { since, until } = board.pauseOf(task)?.shown ?? {};
    if (until !== undefined && !board.requestOf(task.id)) this.#tell(task, `limit-${since}`);
    if (task.leadId === undefined || !board.requestOf(task.id)) return this.#requests.clear(task.id);
    this.#requests.ensure(task.id, REQUEST_MS, () => {
      const request = board.requestOf(task.id);
      if (request) this.#tell(task, request.id);
    });
  }

  /** Marks an outcome as told, because the lead brought it about itself. */
  omit(task: TaskRecord): void {
    this.#parts.board.update(task, { told: keyOf(task) });
  }

  stop(): void {
    this.#requests.clearAll();
  }

  #tell(task: TaskRecord, key: string): void {
    const { board, core } = this.#parts;
    if (task.told === key) return;
    const described = board.describe(task);
    const lead = core.lifecycle.get(task.leadId ?? "");
    core.db.transaction(() => {
      board.update(task, { told: key });
      // A lead that has been closed stays closed.
      if (lead?.takesMessages && !isDelivered(task.phase)) this.#wake(lead.record.id, described, key);
    });
    for (const listener of this.#listeners) listener(described);
  }

  #wake(leadId: string, task: Task, key: string): void {
    const { outbox, queue } = this.#parts.core;
    const about = `news-${task.taskId}-`;
    // What a busy lead has not been given yet is out of date.
    for (const message of outbox.unsettled(leadId))
      if (message.id.startsWith(about) && message.state === "queued") queue.cancelIfWaiting(message);
    queue.enqueue(
      leadId,
      { id: about + key, text: newsForLead(task), as: "text" },
      { fromUser: false, passesLimit: false },
    );
  }
}

/** Whether its lead has yet to hear how it ended. */
export function isUntold(task: TaskRecord): boolean {
  return !isOutcome(task.phase) || task.told !== keyOf(task);
}

function keyOf({ phase, phaseSince }: TaskRecord): string {
  return `${phase}-${phaseSince}`;
}
