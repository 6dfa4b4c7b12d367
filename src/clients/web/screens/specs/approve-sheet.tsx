import type { ReactNode } from "react";
import type { Spec } from "../../../../protocol/spec.ts";
import { useConnection } from "../../connection/hooks.ts";
import { useAction } from "../../lib/action.ts";
import { countOf } from "../../lib/format.ts";
import { Callout } from "../../ui/callout.tsx";
import { CriteriaList } from "../../ui/criteria.tsx";
import { Sheet } from "../../ui/sheet.tsx";

/** The button comes after the last command, so that it cannot be reached without passing them. */
export function ApproveSheet({ spec, onClose }: { spec: Spec; onClose: () => void }): ReactNode {
  const { api } = useConnection();
  const action = useAction();
  const commands = spec.criteria.filter(({ command }) => command).length;
  const approve = (): Promise<void> => api.specs.approve(spec.id, { cwd: spec.root, hash: spec.hash }).then(onClose);
  return (
    <Sheet title="Approve the spec" cancels onClose={onClose}>
      <p className="spec-note">
        {commands > 0
          ? `You allow ${countOf(commands, "command")} to run as you, in this project and its worktrees, whenever you or an agent checks this spec.`
          : "It has no commands, so nothing will prove that the work is done."}
      </p>
      {spec.criteria.length > 0 && <CriteriaList criteria={spec.criteria} />}
      <Callout>{action.error}</Callout>
      {action.error ? (
        <button type="button" className="button" onClick={onClose}>
          Look again
        </button>
      ) : (
        <button type="button" className="button primary" disabled={action.running} onClick={() => action.run(approve)}>
          Approve
        </button>
      )}
    </Sheet>
  );
}
