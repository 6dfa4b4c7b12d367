// What a fork's agent must know, because its conversation would make it believe otherwise.
import type { CoreApi, Note, SessionRecord } from "../../core/api.ts";
import type { ForkBody } from "../../protocol/fork.ts";
import { FILES_NOTE } from "../checkpoints/writer.ts";
import type { Point } from "./point.ts";

/** A note on this topic only corrects a past, so a fork that has none does not need it. */
const FORK_NOTE = "fork";

export type NewNote = Pick<Note, "text" | "topic">;

interface Fork {
  original: SessionRecord;
  /** The record of the conversation that was copied. */
  holder: SessionRecord;
  record: SessionRecord;
  body: ForkBody;
}

export function notesFor(core: CoreApi, fork: Fork, point: Point): NewNote[] {
  const { original, holder, record, body } = fork;
  const { cut, files, runner } = point;
  // Such a worktree has the files from before any restore that followed the turn.
  const hasNoRestores = body.worktree && typeof files === "object" && files.side === "after";
  // What went with the first prompt after a move was meant for the other agent.
  const isOfLaterAgent = holder.id !== original.id && !cut.next;
  const missed = (isOfLaterAgent ? [] : lateNotes(core, point)).filter(
    ({ topic }) => !(hasNoRestores && topic === FILES_NOTE),
  );
  if (!cut.hasPast) return missed.filter(({ topic }) => topic !== FILES_NOTE && topic !== FORK_NOTE);
  const hasFilesOfThen = (body.worktree ?? false) || (body.restore ?? false);
  const lines = [
    record.cwd !== runner.cwd &&
      `This conversation began in ${runner.cwd}, and now goes on in ${record.cwd}. Leave the files of the old folder alone.`,
    body.worktree && "This is a new git worktree, so installed packages and builds may be missing.",
    (hasFilesOfThen ? point.isInsideTurn : mayHaveChanged(core, original, point)) &&
      "Files may have changed since your last turn. Read them again before you rely on them.",
  ];
  const text = lines.filter(Boolean).join("\n");
  return text ? [...missed, { text, topic: FORK_NOTE }] : missed;
}

/** The notes that were given after the last turn that stays, up to the end of the first turn that is left out. */
export function lateNotes({ notes, turns }: CoreApi, { cut, runner, dropped }: Point): NewNote[] {
  if (cut.next && !dropped) return [];
  const { startedAt = Infinity, endedAt: until = Infinity } = dropped ?? {};
  const last = turns.of(runner.id).findLast((turn) => turn.startedAt < startedAt);
  const from = last ? (last.endedAt ?? Infinity) : -Infinity;
  return notes.of(runner.id).filter(({ toldAt }) => (toldAt === null ? !dropped : from <= toldAt && toldAt < until));
}

/** Whether files in the original's folder may have changed after the point. Only its own turns can rule that out. */
function mayHaveChanged({ notes, turns }: CoreApi, original: SessionRecord, { cut, runner, dropped }: Point): boolean {
  if (!dropped) return cut.next !== undefined;
  if (runner.id !== original.id) return true;
  const { startedAt } = dropped;
  return (
    turns.of(original.id).some((turn) => turn.startedAt >= startedAt && turn.changes?.files !== 0) ||
    notes.of(original.id).some(({ topic, toldAt }) => topic === FILES_NOTE && (toldAt ?? Infinity) >= startedAt)
  );
}
