import type { LiveView } from "../../core/api.ts";
import { ignoreDiskFull } from "../../platform/disk.ts";
import { oneLine } from "../../protocol/text.ts";
import { explainOutcome, hasFailed } from "../../protocol/turn-text.ts";
import type { Turn } from "../../protocol/turn.ts";
import { runningTool } from "./describe.ts";
import { isUntold } from "./news.ts";
import type { Parts } from "./parts.ts";
import { withoutResults } from "./proof.ts";
import type { TaskRecord } from "./table.ts";
import { Timers } from "./timers.ts";

/** An agent says nothing while it starts or takes a message, however short the configured silence is. */
const START_SECONDS = 90;
export const LEADING = "Waiting for the agents that it started";

/** Acts on how a worker's turn has ended, and tells when the worker is dead or wedged. */
export class WorkerWatch {
  readonly #parts: Parts;
  readonly #quiet: Timers;
  /** A `/clear` takes a turn away with its conversation, perhaps before that has been judged. */
  readonly #lastTurns = new WeakMap<LiveView, Turn>();

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#quiet = new Timers(parts.core.clock);
  }

  /** The worker's timeline has changed. A new prompt does not show that the worker is alive. */
  heard(task: TaskRecord, isPrompt: boolean): void {
    this.#quiet.restart(task.id);
    if (!isPrompt) ignoreDiskFull(() => this.#calm(task));
  }

  heardTurn({ id }: TaskRecord, turn: Turn): void {
    const live = this.#parts.core.lifecycle.get(id);
    if (live) this.#lastTurns.set(live, turn);
  }

  /** The worker's newest turn, unless that has been judged. */
  newTurn({ id, judgedUpTo = 0 }: TaskRecord): Turn | undefined {
    const live = this.#parts.core.lifecycle.get(id);
    const turn = live && (live.record.lastTurn ?? this.#lastTurns.get(live));
    return turn && turn.startedAt > judgedUpTo ? turn : undefined;
  }

  /** For a task that is working. */
  look(task: TaskRecord): void {
    const { board, core } = this.#parts;
    const { id } = task;
    const live = core.lifecycle.get(id);
    // The wait resumes a worker that was closed, and ends with a turn that can be judged.
    if (core.resets.of(id) && (!live || board.pauseOf(task))) return this.#pause(task);
    if (!live) return this.#gone(task);
    const isAsking = board.requestOf(id) !== undefined;
    const isAtRest = live.isAtRest && !core.outbox.hasPending(id) && !isAsking && !core.resets.of(id);
    const isLeading = isAtRest && this.#awaitsOthers(task);
    board.setStep(task, isLeading ? LEADING : undefined);

    const isExcused = isAtRest || isAsking || live.isInBackground || live.describe().trouble !== undefined;
    if (isExcused) this.#calm(task);
    const hasBegun = live.isInTurn || live.record.lastTurn?.outcome === "running";
    const seconds = Math.max(core.config.tasks.quietSeconds, hasBegun ? 0 : START_SECONDS);
    if (isExcused || runningTool(live) || task.alarm) this.#quiet.clear(id);
    else this.#quiet.ensure(id, seconds * 1000, () => this.#wedged(task, seconds));

    if (isAtRest && !isLeading) this.#judge(task);
  }

  forget({ id }: TaskRecord): void {
    this.#quiet.clear(id);
  }

  stop(): void {
    this.#quiet.clearAll();
  }

  #pause(task: TaskRecord): void {
    this.forget(task);
    this.#calm(task);
    this.#parts.board.setStep(task);
  }

  #awaitsOthers({ id }: TaskRecord): boolean {
    return (
      this.#parts.board.all().some((other) => other.leadId === id && isUntold(other)) || this.#parts.awaitsReview(id)
    );
  }

  #judge(task: TaskRecord): void {
    const { board, core } = this.#parts;
    const turn = this.newTurn(task);
    const judgedUpTo = turn?.startedAt ?? task.judgedUpTo;
    const lost = core.outbox.unsettled(task.id).findLast(({ state }) => state === "failed" || state === "unconfirmed");
    if (lost && (lost.triedAt ?? lost.createdAt) > (turn?.startedAt ?? 0))
      return board.move(task, "failed", {
        judgedUpTo,
        reason: `A message did not reach the worker. ${lost.reason ?? ""}`,
      });
    if (turn?.outcome === "completed") {
      const report = core.turns.textsOf(turn).reply ?? task.report;
      return board.move(task, "checking", { judgedUpTo, report, afterTurn: true, criteria: withoutResults(task) });
    }
    if (turn?.outcome === "limited") {
      const reason = "The plan's limit was reached, and the wait was stopped. Send it a message, or retry.";
      return board.move(task, "stopped", { judgedUpTo, reason });
    }
    if (turn && hasFailed(turn))
      return board.move(task, "failed", { judgedUpTo, reason: oneLine(explainOutcome(turn), 300) });
    board.move(task, "stopped", { judgedUpTo, reason: "Its turn was stopped. Send it a message, or retry." });
  }

  /** The session has ended with the process that we launched. */
  #gone(task: TaskRecord): void {
    const { board, core } = this.#parts;
    const exit = core.records.table.find(task.id)?.exit;
    if (!exit || exit.code === 0) board.cutOff(task, "stopped", { reason: "Its worker was closed. Retry to go on." });
    else board.cutOff(task, "failed", { alarm: "dead", reason: `Its worker has died. ${exit.reason}` });
  }

  #wedged(task: TaskRecord, seconds: number): void {
    const time = seconds < 120 ? `${seconds} seconds` : `${Math.round(seconds / 60)} minutes`;
    const reason = `Its worker has been silent for ${time}, with no command running. Look at its terminal, or retry.`;
    this.#parts.board.move(task, "working", { alarm: "wedged", reason });
  }

  #calm(task: TaskRecord): void {
    if (task.alarm === "wedged") this.#parts.board.move(task, "working");
  }
}
