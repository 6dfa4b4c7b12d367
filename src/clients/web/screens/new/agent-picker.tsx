import type { ReactNode } from "react";
import type { AdapterInfo } from "../../../../protocol/machine.ts";
import { describeMode } from "../../lib/modes.ts";
import { AgentMark } from "../../ui/agent-mark.tsx";
import { ChoiceGroup } from "../../ui/choice.tsx";
import { Sentence } from "../../ui/sentence.tsx";

const AS_SET_UP = "";

export function AgentPicker(props: {
  adapters: AdapterInfo[];
  chosen: string | undefined;
  onChoose: (id: string) => void;
}): ReactNode {
  // Most users have one agent, and need no lecture on the others.
  const noneAvailable = !props.adapters.some(({ available }) => available);
  return (
    <>
      <ChoiceGroup
        legend="Agent"
        compact
        choices={props.adapters.map(({ id, displayName, available }) => ({
          value: id,
          label: displayName,
          mark: <AgentMark adapter={id} decorative />,
          disabled: !available,
        }))}
        chosen={[props.chosen]}
        onChoose={props.onChoose}
      />
      {props.adapters
        .filter(({ available }) => !available)
        .map(({ id, displayName, problem }) => (
          <details key={id} className="launcher-missing" open={noneAvailable}>
            <summary>Why {displayName} is not available</summary>
            <p className="verbatim">{problem && <Sentence text={problem} />}</p>
          </details>
        ))}
      {props.adapters.length === 0 && (
        <p className="launcher-note">No agent is enabled. Enable one in CodeTap's config file.</p>
      )}
    </>
  );
}

export function ModePicker(props: {
  modes: string[];
  chosen: string | undefined;
  onChoose: (mode: string | undefined) => void;
}): ReactNode {
  return (
    <>
      <ChoiceGroup
        legend="Mode"
        compact
        choices={[
          { value: AS_SET_UP, label: "As set up" },
          ...props.modes.map((mode) => ({ value: mode, label: mode })),
        ]}
        chosen={[props.chosen ?? AS_SET_UP]}
        onChoose={(mode) => props.onChoose(mode === AS_SET_UP ? undefined : mode)}
      />
      <p className="launcher-note">
        {props.chosen ? describeMode(props.chosen) : "As the agent is set up on your computer"}
      </p>
    </>
  );
}
