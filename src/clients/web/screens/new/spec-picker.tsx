import type { ReactNode } from "react";
import { useApiQuery } from "../../connection/queries.ts";
import { countOf, joinFacts } from "../../lib/format.ts";
import { ChoiceGroup } from "../../ui/choice.tsx";

const NO_SPEC = "";

interface Props {
  cwd: string;
  chosen: string | undefined;
  onChoose: (specId: string | undefined) => void;
}

/** It is hidden if the project has no approved spec that is still to do. */
export function SpecPicker({ cwd, chosen, onChoose }: Props): ReactNode {
  const { data: specs = [] } = useApiQuery(["specs", cwd], (api) => api.specs.list(cwd));
  const choices = specs
    .filter(({ id, status }) => id === chosen || status === "approved" || status === "in progress")
    .map(({ id, title, status, counts }) => ({
      value: id,
      label: title,
      detail: joinFacts(id, countOf(counts.commands, "check"), status !== "approved" && status),
    }));
  if (chosen && !choices.some(({ value }) => value === chosen))
    choices.push({ value: chosen, label: chosen, detail: "" });
  if (choices.length === 0) return null;
  return (
    <ChoiceGroup
      legend="Spec"
      choices={[...choices, { value: NO_SPEC, label: "None, only a brief" }]}
      chosen={[chosen ?? NO_SPEC]}
      onChoose={(id) => onChoose(id === NO_SPEC ? undefined : id)}
    />
  );
}
