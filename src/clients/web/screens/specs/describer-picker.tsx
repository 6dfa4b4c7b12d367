import type { ReactNode } from "react";
import { useAdapters } from "../../connection/adapters.ts";
import { AgentMark } from "../../ui/agent-mark.tsx";
import { ChoiceGroup } from "../../ui/choice.tsx";

const NOBODY = "";

export function DescriberPicker({
  chosen,
  onChoose,
}: {
  chosen: string;
  onChoose: (adapter: string) => void;
}): ReactNode {
  const agents = (useAdapters().data ?? []).filter(({ available }) => available);
  if (agents.length === 0) return null;
  const choices = agents.map(({ id, displayName }) => ({
    value: id,
    label: displayName,
    mark: <AgentMark adapter={id} decorative />,
  }));
  return (
    <ChoiceGroup
      legend="Have an agent describe it and draft criteria"
      compact
      choices={[{ value: NOBODY, label: "No" }, ...choices]}
      chosen={[chosen]}
      onChoose={onChoose}
    />
  );
}
