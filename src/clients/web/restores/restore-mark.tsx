import "./restores.css";
import { useState } from "react";
import type { ReactNode } from "react";
import { CodeTapError } from "../../../protocol/errors.ts";
import { describeRestore } from "../../../protocol/restore-text.ts";
import type { Restore } from "../../../protocol/restore.ts";
import { useConnection } from "../connection/hooks.ts";
import { useAction } from "../lib/action.ts";
import { Callout } from "../ui/callout.tsx";

/** Says what a restore or a discard has done, and offers to undo it. */
export function RestoreMark({ sessionId, restore }: { sessionId: string; restore: Restore }): ReactNode {
  const { restores } = useConnection().api;
  const action = useAction();
  const [force, setForce] = useState(false);
  const { id, state, canUndo, isUndone } = restore;

  async function undo(): Promise<void> {
    try {
      await restores.undo(sessionId, { restore: id, force });
    } catch (error) {
      setForce(error instanceof CodeTapError && error.code === "needs_consent");
      throw error;
    }
  }

  const button = (label: string, work: () => Promise<unknown>): ReactNode => (
    <button type="button" className="button quiet" disabled={action.running} onClick={() => action.run(work)}>
      {label}
    </button>
  );
  return (
    <article className="restore-mark" aria-label="Restore">
      <div>
        <p className={state === "failed" ? "verbatim restore-failed" : "verbatim"}>
          {describeRestore(restore)} {isUndone && "That was undone."}
        </p>
        {state === "waiting" && button("Cancel", () => restores.cancel(sessionId, id))}
        {canUndo && button(force ? "Force undo" : "Undo", undo)}
      </div>
      <Callout>{canUndo || state === "waiting" ? action.error : undefined}</Callout>
    </article>
  );
}
