import "./restores.css";
import { useState } from "react";
import type { ReactNode } from "react";
import { CodeTapError } from "../../../protocol/errors.ts";
import { describeByOthers, describeRestore, nameFiles } from "../../../protocol/restore-text.ts";
import type { RestorePlan } from "../../../protocol/restore.ts";
import type { Session } from "../../../protocol/session.ts";
import { revealControls } from "../../../protocol/text.ts";
import { useConnection } from "../connection/hooks.ts";
import { PRESENT, useApiQuery } from "../connection/queries.ts";
import { useAction } from "../lib/action.ts";
import { countOf } from "../lib/format.ts";
import { randomId } from "../lib/id.ts";
import { Callout } from "../ui/callout.tsx";
import { NotLoaded } from "../ui/placeholder.tsx";
import { Sheet } from "../ui/sheet.tsx";
import { showToast } from "../ui/toast.tsx";

interface Props {
  session: Session;
  /** The turn's id. */
  before: string;
  onDone?: () => void;
  onClose: () => void;
}

const ACTIONS: Record<RestorePlan["files"][number]["action"], string> = {
  rewrite: "Change back",
  recreate: "Bring back",
  delete: "Delete",
};

/** Shows what a restore would do. It overwrites only the changes of others that it has named. */
export function RestoreSheet({ session: { sessionId, lastTurn }, before, onDone, onClose }: Props): ReactNode {
  const { restores } = useConnection().api;
  const query = useApiQuery(["restore-plan", sessionId, before], () => restores.plan(sessionId, before), PRESENT);
  const { data: plan, error, refetch } = query;
  const [id, setId] = useState(randomId);
  const action = useAction();

  async function restore(): Promise<void> {
    try {
      showToast(describeRestore(await restores.start(sessionId, { id, before, force: plan?.changedSince })));
    } catch (refusal) {
      // A retry with the same id would be refused again. The id is kept only if the reply may have been lost.
      if (refusal instanceof CodeTapError && refusal.code === "conflict") setId(randomId());
      void refetch();
      throw refusal;
    }
    onClose();
    onDone?.();
  }

  const isRunning = lastTurn?.outcome === "running";
  const isForced = plan !== undefined && plan.changedSince.length > 0;
  return (
    <Sheet title="Restore the files" cancels onClose={onClose}>
      {!plan && (
        <NotLoaded loading="Comparing the files…" failed="They cannot be restored" error={error} retry={refetch} />
      )}
      {plan && <PlanView plan={plan} />}
      <Callout>{action.error}</Callout>
      {plan && (plan.total > 0 || isRunning) && (
        <>
          <button
            type="button"
            className={isForced ? "button danger" : "button primary"}
            disabled={action.running}
            onClick={() => action.run(restore)}
          >
            {isForced
              ? "Overwrite and restore"
              : isRunning
                ? "Restore when the turn ends"
                : `Restore ${countOf(plan.total, "file")}`}
          </button>
          <p className="sheet-note">
            You can undo this, and the agent is told of it. Commits and the files that git ignores stay as they are.
          </p>
        </>
      )}
    </Sheet>
  );
}

export function PlanView({
  plan: { total, files, laterTurns, changedSince, notRestored, byOthers, unexplained },
}: {
  plan: RestorePlan;
}): ReactNode {
  const later =
    laterTurns > 0 ? ` That also takes back the ${laterTurns > 1 ? `${laterTurns} turns` : "turn"} after it.` : "";
  const overwritten = `You or another session may also have changed ${nameFiles(changedSince, Infinity)}. Restoring overwrites that.`;
  const unsure = `If you edited ${nameFiles(unexplained)} while the turn ran, that is taken back too.`;
  const skipped = `What these were before is not recorded, so they stay as they are: ${nameFiles(notRestored)}.`;
  return (
    <>
      <p className="restore-text">
        {total === 0
          ? "There is nothing to restore."
          : `These files go back to how they were before this turn.${later}`}
      </p>
      {total > 0 && (
        <ul className="rows scroller restore-files" aria-label="Files to restore" tabIndex={0}>
          {files.map(({ path, action }) => (
            <li key={path}>
              <span className="verbatim">{revealControls(path)}</span>
              <span className="row-detail">{ACTIONS[action]}</span>
            </li>
          ))}
          {total > files.length && <li className="row-detail">And {total - files.length} more</li>}
        </ul>
      )}
      <Callout tone="warning">{changedSince.length > 0 ? overwritten : undefined}</Callout>
      <Callout tone="warning">{notRestored.length > 0 ? skipped : undefined}</Callout>
      {unexplained.length > 0 && <p className="restore-text">{unsure}</p>}
      {byOthers.length > 0 && <p className="restore-text">{describeByOthers(byOthers)}</p>}
    </>
  );
}
