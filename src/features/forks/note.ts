import type { CoreApi, SessionRecord } from "../../core/api.ts";
import type { ForkBody } from "../../protocol/fork.ts";
import type { Point } from "./point.ts";

/** What a fork's agent must know, because its conversation would make it believe otherwise. */
export function noteFor(
  { notes, turns }: CoreApi,
  original: SessionRecord,
  { cwd }: SessionRecord,
  { cut: { next } }: Point,
  { worktree, restore }: ForkBody,
): string | undefined {
  const hasMoved = cwd !== original.cwd;
  const laterTurns = turns.of(original.id).filter(({ endedAt = Infinity }) => endedAt >= (next?.item.at ?? Infinity));
  const filesAreAhead = next && !hasMoved && !restore && laterTurns.some(({ changes }) => changes?.files !== 0);
  const lines = [
    // Such as that of a restore, which the original has not heard of yet.
    !next && notes.pending(original.id)?.text,
    hasMoved &&
      `This conversation began in ${original.cwd}, and now goes on in ${cwd}. Leave the files of the old folder alone.`,
    worktree && "This is a new git worktree, so installed packages and builds may be missing.",
    filesAreAhead && "Files may have changed since your last turn. Read them again before you rely on them.",
  ];
  return lines.filter(Boolean).join("\n") || undefined;
}
