import { useState } from "react";
import type { ChangedFile, CommitBody } from "../../../../protocol/changes.ts";
import { outdate } from "../../connection/cache.ts";
import { useConnection } from "../../connection/hooks.ts";

export interface Seen {
  versionsOf: (paths: string[]) => CommitBody["seen"];
  /** The files that had changed when the commit was refused. The sheet must show their diffs. */
  changed: ChangedFile[];
  /** After a refusal: finds which of these files have changed, and counts them as seen from then on. */
  lookAgain: (paths: string[]) => Promise<void>;
}

/** The versions of the files when the sheet opened. The list behind the sheet keeps updating, but these do not. */
export function useSeen(sessionId: string, files: readonly ChangedFile[]): Seen {
  const { api, machine } = useConnection();
  const [versions, setVersions] = useState(() => new Map(files.map(({ path, version }) => [path, version])));
  const [changed, setChanged] = useState<ChangedFile[]>([]);
  return {
    // A joined machine with an older CodeTap gives no versions.
    versionsOf: (paths) =>
      files.some(({ version }) => version)
        ? paths.map((path) => ({ path, version: versions.get(path) ?? "" }))
        : undefined,
    changed,
    async lookAgain(paths) {
      const now = await api.changes.status(sessionId, {});
      const unseen = now.files.filter(({ path, version }) => paths.includes(path) && version !== versions.get(path));
      outdate(machine, ["files", sessionId]);
      setChanged(unseen);
      setVersions(new Map([...versions, ...unseen.map(({ path, version }) => [path, version] as const)]));
    },
  };
}
