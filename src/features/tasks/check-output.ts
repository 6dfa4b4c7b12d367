// What the checks write is not the worker's work, and does not land.
import { statsOf } from "../../platform/files.ts";
import type { Span } from "../changes/authorship.ts";
import type { Repository } from "../changes/repository.ts";
import { untrackedFiles } from "../changes/status.ts";
import { markFiles, unchanged, wasWrittenIn } from "../worktrees/marks.ts";
import type { Board } from "./board.ts";
import type { TaskRecord } from "./table.ts";
import { hasFailed } from "./texts.ts";

const MOST_TIMES = 50;

/** Notes the files that `run` writes. */
export async function notingOutput(
  board: Board,
  task: TaskRecord,
  own: Repository,
  run: () => Promise<void>,
): Promise<void> {
  const { root } = own;
  const [provided, earlier] = [await unchanged(root, task.provided), await unchanged(root, task.byChecks)];
  const known = new Set(await untrackedFiles(own));
  const began = Date.now();
  await run();
  const span: Span = [began, Date.now()];
  const made = (await untrackedFiles(own)).filter((path) => !known.has(path));
  // A file that this run has only read may be needed, like a snapshot that a failed test wrote or the worker has added.
  const isInput = (path: string): boolean =>
    !wasWrittenIn([span], statsOf(root, path)) && (!known.has(path) || task.byFailedChecks?.includes(path) === true);
  board.update(task, {
    // A formatter may have touched one of the set-up's files, which does not make it the worker's.
    provided: { ...task.provided, ...(await markFiles(root, provided)) },
    byChecks: await markFiles(root, [...earlier.filter((path) => !isInput(path)), ...made]),
    byFailedChecks: task.criteria.some(hasFailed) ? made : undefined,
    checkTimes: [...(task.checkTimes ?? []), span].slice(-MOST_TIMES),
  });
}
