import { useState } from "react";
import type { ReactNode } from "react";
import type { ChangedFile } from "../../../../protocol/changes.ts";
import { outdate } from "../../connection/cache.ts";
import { useConnection } from "../../connection/hooks.ts";
import { useAction } from "../../lib/action.ts";
import { RestoreMark } from "../../restores/restore-mark.tsx";
import { useRestores } from "../../restores/use-restores.ts";
import { Callout } from "../../ui/callout.tsx";

/** It asks for no confirmation, since a discard can be undone. */
export function DiscardButton({ sessionId, file }: { sessionId: string; file: ChangedFile }): ReactNode {
  const { api, machine } = useConnection();
  const action = useAction();
  const discard = (): Promise<unknown> =>
    api.restores
      .discard(sessionId, { path: file.path, version: file.version })
      .finally(() => outdate(machine, ["files", sessionId]));
  return (
    <>
      <button type="button" className="button quiet" disabled={action.running} onClick={() => action.run(discard)}>
        Discard
      </button>
      <Callout>{action.error}</Callout>
    </>
  );
}

/** The newest discard since this screen opened, with its Undo. The chat keeps all of them. */
export function LastDiscard({ sessionId }: { sessionId: string }): ReactNode {
  const restores = useRestores(sessionId);
  const [openedAt] = useState(Date.now);
  // The phone's clock may be a little off.
  const last = restores.findLast(({ kind, canUndo, at }) => kind === "discard" && canUndo && at > openedAt - 60_000);
  return (
    last && (
      <div className="changes-undo" aria-live="polite">
        <RestoreMark key={last.id} sessionId={sessionId} restore={last} />
      </div>
    )
  );
}
