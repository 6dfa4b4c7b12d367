import type { ReactNode } from "react";
import type { Spec } from "../../../../protocol/spec.ts";
import { useAdapter } from "../../connection/adapters.ts";
import { useConnection } from "../../connection/hooks.ts";
import { useAction } from "../../lib/action.ts";
import { Callout } from "../../ui/callout.tsx";
import { Spinner } from "../../ui/placeholder.tsx";

/** The turn in which an agent describes the pictures, while it runs and if it has failed. */
export function Describing({ spec, reload }: { spec: Spec; reload: () => void }): ReactNode {
  const { api } = useConnection();
  const { state, adapter, error, code } = spec.describing ?? {};
  const name = useAdapter(adapter ?? "")?.displayName ?? "An agent";
  const action = useAction();
  if (!state || spec.approved) return null;
  if (state === "running") {
    return (
      <p className="spec-working" role="status">
        <Spinner />
        {name} is looking at the design…
      </p>
    );
  }
  const trust = code === "untrusted_folder";
  const again = (): Promise<void> => api.specs.describe(spec.id, { cwd: spec.root, adapter, trust }).then(reload);
  const why = trust
    ? `${name} does not trust this folder yet. Trusting it lets the project's own hooks and settings run.`
    : error;
  return (
    <>
      <Callout tone={trust ? "warning" : "error"}>{action.error ?? `It was not described. ${why}`}</Callout>
      <button type="button" className="button" disabled={action.running} onClick={() => action.run(again)}>
        {trust ? "Trust the folder and describe" : "Describe again"}
      </button>
    </>
  );
}
