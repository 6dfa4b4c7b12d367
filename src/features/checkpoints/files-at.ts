import type { CoreApi } from "../../core/api.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Checkpoints } from "./checkpoints.ts";
import { differences } from "./git/compare.ts";
import { isUnrecorded } from "./git/entries.ts";
import { sideOf, writeFiles } from "./git/work-tree.ts";

export interface FilesAt {
  root: string;
  /** The commit that was checked out. */
  head: string | undefined;
  /** Makes a fresh checkout hold these files. Returns those that were too large to be recorded. */
  writeInto(folder: string): Promise<string[]>;
}

/** The files of a session's folder before or after a turn, or with no turn, as they are now. */
export async function filesAt(
  core: CoreApi,
  checkpoints: Checkpoints,
  sessionId: string,
  turn: string | undefined,
  side: "before" | "after" = "before",
): Promise<FilesAt> {
  await checkpoints.settled(sessionId);
  const checkpoint = turn === undefined ? undefined : checkpoints.of(checkpoints.turnsFrom(sessionId, turn)[0]);
  if (checkpoint && !checkpoint[side])
    throw new CodeTapError("not_found", "The end of this turn was not recorded. Choose another turn.");
  const site = checkpoint ?? (await checkpoints.sites.of(core.records.get(sessionId).cwd));
  const { tree, head } = checkpoint?.[side] ?? (await checkpoints.now(site));
  return {
    root: site.root,
    head,
    async writeInto(folder) {
      const recorder = await checkpoints.sites.recorder({ store: site.store, root: folder });
      const fresh = await recorder.take().snapshot;
      const targets = [...sideOf(await differences(recorder.store, fresh.tree, tree), "after")];
      await writeFiles(recorder.store, folder, new Map(targets.filter(([, entry]) => !isUnrecorded(entry))));
      return targets.flatMap(([path, entry]) => (isUnrecorded(entry) ? path : []));
    },
  };
}
