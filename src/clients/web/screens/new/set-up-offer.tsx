import type { ReactNode } from "react";
import type { ProjectSetUp } from "../../../../protocol/task.ts";
import { revealControls } from "../../../../protocol/text.ts";
import { ChoiceGroup } from "../../ui/choice.tsx";

interface Props {
  suggested: ProjectSetUp;
  isTaken: boolean;
  onToggle: () => void;
}

/** Accepting the offer writes a file in the project and allows its commands, so it is never ticked at first. */
export function SetUpOffer({ suggested: { copy, setup, checks }, isTaken, onToggle }: Props): ReactNode {
  const steps = [
    copy && `gets a copy of ${copy.join(", ")}`,
    setup && `runs ${setup} first`,
    checks && `is checked with ${checks.join(" and ")}`,
  ];
  const list = new Intl.ListFormat("en").format(steps.flatMap((step) => step ?? []));
  return (
    <ChoiceGroup
      legend="This project's first task"
      multiple
      choices={[
        {
          value: "take",
          label: "Set the project up for tasks",
          detail: revealControls(`Writes .codetap.json. Each task then ${list}.`),
        },
      ]}
      chosen={isTaken ? ["take"] : []}
      onChoose={onToggle}
    />
  );
}
