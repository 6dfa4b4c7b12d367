import { useState } from "react";
import type { ReactNode } from "react";
import type { Spec } from "../../../../protocol/spec.ts";
import { useConnection } from "../../connection/hooks.ts";
import { useAction } from "../../lib/action.ts";
import { newTaskPath } from "../../lib/routes.ts";
import { Callout } from "../../ui/callout.tsx";
import { RouteLink } from "../../ui/route-link.tsx";
import { ApproveSheet } from "./approve-sheet.tsx";
import { EditSheet } from "./edit-sheet.tsx";

/** A sheet keeps the spec as it was when it opened, so that the user acts on what they saw. */
export function SpecActions({ spec, reload }: { spec: Spec; reload: () => void }): ReactNode {
  const { api } = useConnection();
  const [sheet, setSheet] = useState<{ kind: "edit" | "approve"; seen: Spec }>();
  const action = useAction();
  const { id, root: cwd, approved, edited } = spec;
  const isChecking = spec.check?.state === "running";
  const check = (): Promise<void> =>
    (isChecking ? api.specs.cancelCheck(cwd, id) : api.specs.check(id, { cwd })).then(reload);
  const close = (): void => {
    setSheet(undefined);
    reload();
  };

  return (
    <>
      <div className="launcher-error">
        <Callout>{action.error}</Callout>
      </div>
      <footer className="bottom-bar spec-actions">
        <button type="button" className="button" onClick={() => setSheet({ kind: "edit", seen: spec })}>
          Edit
        </button>
        {approved && spec.counts.commands > 0 && (
          <button type="button" className="button" disabled={action.running} onClick={() => action.run(check)}>
            {isChecking ? "Stop" : "Check"}
          </button>
        )}
        {(!approved || edited) && (
          <button
            type="button"
            className="button primary"
            disabled={spec.problems.length > 0}
            onClick={() => setSheet({ kind: "approve", seen: spec })}
          >
            Approve…
          </button>
        )}
        {approved && !edited && (
          <RouteLink className="button primary" to={newTaskPath({ cwd, spec: id })}>
            Start a task
          </RouteLink>
        )}
      </footer>
      {sheet?.kind === "edit" && <EditSheet spec={sheet.seen} onClose={close} />}
      {sheet?.kind === "approve" && <ApproveSheet spec={sheet.seen} onClose={close} />}
    </>
  );
}
