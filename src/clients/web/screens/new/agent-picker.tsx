import type { ReactNode } from "react";
import type { AdapterInfo } from "../../../../protocol/machine.ts";
import { describeMode } from "../../lib/modes.ts";
import { AgentMark } from "../../ui/agent-mark.tsx";
import { ChoiceGroup } from "../../ui/choice.tsx";
import { Sentence } from "../../ui/sentence.tsx";

const AS_SET_UP = "";
/** More than this do not fit side by side on a phone. */
const MOST_TILES = 4;

export function AgentPicker(props: {
  adapters: AdapterInfo[];
  chosen: string | undefined;
  onChoose: (id: string) => void;
}): ReactNode {
  const available = props.adapters.filter((adapter) => adapter.available);
  const missing = props.adapters.filter((adapter) => !adapter.available);
  return (
    <>
      {available.length > 0 && (
        <div className={available.length > MOST_TILES ? "agent-chips" : undefined}>
          <ChoiceGroup
            legend="Agent"
            compact
            choices={available.map(({ id, displayName }) => ({
              value: id,
              label: displayName,
              mark: <AgentMark adapter={id} decorative />,
            }))}
            chosen={[props.chosen]}
            onChoose={props.onChoose}
          />
        </div>
      )}
      {/* Most users have one agent, and need no lecture on the others. */}
      {missing.length > 0 && (
        <details className="launcher-missing" open={available.length === 0}>
          <summary>{available.length === 0 ? "No agent is available" : "Missing an agent?"}</summary>
          {missing.map(({ id, problem }) => (
            <p key={id} className="verbatim">
              {problem && <Sentence text={problem} />}
            </p>
          ))}
        </details>
      )}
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
