import type { ReactNode } from "react";
import type { ForkWorktree } from "../../../protocol/fork.ts";
import { useConnection } from "../connection/hooks.ts";
import { RemovalSheet } from "../screens/tasks/remove-sheet.tsx";

export function RemoveWorktree({ site, onClose }: { site: ForkWorktree; onClose: () => void }): ReactNode {
  const { forks } = useConnection().api;
  return (
    <RemovalSheet
      what="worktree"
      id={site.sessionId}
      note={`This ends the agents that work there, and deletes it with the branch ${site.branch}. Their conversations stay.`}
      readUnsaved={() => forks.unsaved(site.sessionId)}
      onRemove={(query) => forks.removeWorktree(site.sessionId, query).then(onClose)}
      onClose={onClose}
    />
  );
}
