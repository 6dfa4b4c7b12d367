import type { Restore } from "./restore.ts";
import { revealControls } from "./text.ts";

/** Such as `"a", "b" and 3 more`. */
export function nameFiles(paths: readonly string[], most = 10, total = paths.length): string {
  const names = paths.slice(0, most).map((path) => `"${revealControls(path).replaceAll("\n", "\\n")}"`);
  return total > names.length ? `${names.join(", ")} and ${total - names.length} more` : names.join(", ");
}

export function describeRestore(restore: Restore): string {
  const { kind, state, total, files, reason, notRestored = [], byOthers = [], unexplained = [] } = restore;
  if (state === "waiting") return "The files are restored once the running turn has ended.";
  if (state === "running") return "The files are being restored.";
  if (state === "cancelled") return "The restore was cancelled.";
  if (state === "failed") return reason ?? "The restore failed.";
  const names = nameFiles(files, 3, total);
  const done = {
    restore: total === 0 ? "No file needed restoring." : `Restored ${names}.`,
    discard: `Discarded the changes to ${names}.`,
    undo: total === 0 ? "Undid that. The files were already as before." : `Undid that for ${names}.`,
  }[kind];
  const notes = [
    notRestored.length > 0 && `Not recorded, and so left as they are: ${nameFiles(notRestored, 3)}.`,
    describeByOthers(byOthers),
    unexplained.length > 0 && `If you edited ${nameFiles(unexplained)} while the turn ran, that was taken back too.`,
  ];
  return [done, ...notes].filter(Boolean).join(" ");
}

export function describeByOthers(paths: string[]): string | undefined {
  if (paths.length === 0) return undefined;
  return `You or another program changed ${nameFiles(paths)} while the turn ran, and that stays.`;
}
