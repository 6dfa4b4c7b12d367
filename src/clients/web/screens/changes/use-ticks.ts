import { useState } from "react";
import type { ChangedFile } from "../../../../protocol/changes.ts";
import { readList, storageSlot } from "../../lib/storage.ts";

export interface Ticks {
  /** The ticked files that still have changes. */
  paths: string[];
  set: (paths: string[]) => void;
  /** The next commit starts with every file ticked. */
  forget: () => void;
}

/**
 * The files to commit. The user's choice is kept when the sheet closes, and files that change later are not added to
 * it.
 */
export function useTicks(sessionId: string, files: readonly ChangedFile[]): Ticks {
  const slot = storageSlot(`draft.commit-files.${sessionId}`);
  const all = files.map(({ path }) => path);
  const [ticked, setTicked] = useState(() => {
    const kept = readList<{ path: string }>(slot, ["path"]).map(({ path }) => path);
    // If none of the chosen files is left, they were committed in another way.
    const isSpent = kept.length > 0 && !kept.some((path) => all.includes(path));
    return slot.read() === null || isSpent ? all : kept;
  });
  return {
    paths: ticked.filter((path) => all.includes(path)),
    set(paths) {
      setTicked(paths);
      slot.write(JSON.stringify(paths.map((path) => ({ path }))));
    },
    forget: () => slot.write(null),
  };
}
