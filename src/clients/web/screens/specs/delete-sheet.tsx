import type { ReactNode } from "react";
import type { Spec } from "../../../../protocol/spec.ts";
import { revealControls } from "../../../../protocol/text.ts";
import { cache } from "../../connection/cache.ts";
import { useConnection } from "../../connection/hooks.ts";
import { PRESENT, useApiQuery } from "../../connection/queries.ts";
import { useAction } from "../../lib/action.ts";
import { countOf } from "../../lib/format.ts";
import { navigate } from "../../lib/router.ts";
import { specListPath } from "../../lib/routes.ts";
import { Callout } from "../../ui/callout.tsx";
import { NotLoaded } from "../../ui/placeholder.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { dropEditDraft } from "./edit-draft.ts";

export function DeleteSheet({ spec, onClose }: { spec: Spec; onClose: () => void }): ReactNode {
  const { api, machine } = useConnection();
  const { id, root: cwd } = spec;
  const { data: plan, error, refetch } = useApiQuery(["spec-files", cwd, id], () => api.specs.files(cwd, id), PRESENT);
  const action = useAction();

  async function remove(hash: string): Promise<void> {
    try {
      await api.specs.delete(cwd, id, hash);
    } catch (refusal) {
      await refetch();
      throw refusal;
    }
    dropEditDraft(machine, spec);
    // The list would show its last answer, with this spec in it.
    cache.removeQueries({ queryKey: [machine, "specs"] });
    navigate(specListPath(cwd), { replace: true });
  }

  return (
    <Sheet title="Delete the spec" cancels onClose={onClose}>
      {plan ? (
        <>
          <p className="spec-note verbatim">
            This deletes {revealControls(plan.folder)}, with the spec’s approval and results. Only what you have
            committed can be brought back. Its tasks go on.
          </p>
          <ul className="spec-names" aria-label="Files to delete">
            {plan.files.map((name) => (
              <li key={name} className="verbatim">
                <code>{revealControls(name)}</code>
              </li>
            ))}
          </ul>
          <Callout>{action.error}</Callout>
          <button
            type="button"
            className="button danger"
            disabled={action.running}
            onClick={() => action.run(() => remove(plan.hash))}
          >
            Delete {countOf(plan.files.length, "file")}
          </button>
        </>
      ) : (
        <NotLoaded loading="Listing its files…" failed="Its files could not be listed" error={error} retry={refetch} />
      )}
    </Sheet>
  );
}
