import type { ReactNode } from "react";
import type { Spec, SpecStatus } from "../../../../protocol/spec.ts";
import { useAdapters } from "../../connection/adapters.ts";
import { useConnection } from "../../connection/hooks.ts";
import { useAction } from "../../lib/action.ts";
import { AgentMark } from "../../ui/agent-mark.tsx";
import { Callout } from "../../ui/callout.tsx";
import { Sheet } from "../../ui/sheet.tsx";

const STEPS: [SpecStatus, string][] = [
  ["in progress", "Mark as in progress"],
  ["done", "Mark as done"],
  ["draft", "Withdraw the approval"],
];

export function SpecMenu({
  spec,
  reload,
  onDelete,
  onClose,
}: {
  spec: Spec;
  reload: () => void;
  onDelete: () => void;
  onClose: () => void;
}): ReactNode {
  const { api } = useConnection();
  const action = useAction();
  const { id, root: cwd } = spec;
  const hasPicture = spec.attachments.some(({ mediaType }) => mediaType !== "application/json");
  const agents = (useAdapters().data ?? []).filter(({ available }) => available && hasPicture && !spec.approved);
  const steps = STEPS.filter(([status]) => spec.approved && status !== spec.status);
  const perform = (work: () => Promise<unknown>): void => action.run(() => work().then(reload).then(onClose));

  return (
    <Sheet title="Spec" onClose={onClose}>
      <p className="spec-note verbatim">{spec.path}</p>
      <Callout>{action.error}</Callout>
      {agents.map(({ id: adapter, displayName }) => (
        <button
          key={adapter}
          type="button"
          className="button"
          onClick={() => perform(() => api.specs.describe(id, { cwd, adapter }))}
        >
          <AgentMark adapter={adapter} decorative />
          Describe with {displayName}
        </button>
      ))}
      {!spec.approved && !hasPicture && (
        <p className="spec-note">Attach a picture with Edit, and an agent can describe it and draft criteria.</p>
      )}
      {steps.map(([status, label]) => (
        <button
          key={status}
          type="button"
          className={status === "draft" ? "button danger" : "button"}
          onClick={() => perform(() => api.specs.update(id, { cwd, status }))}
        >
          {label}
        </button>
      ))}
      <button type="button" className="button danger" onClick={onDelete}>
        Delete…
      </button>
    </Sheet>
  );
}
