import { type ReactNode, useId } from "react";
import type { AdapterInfo } from "../../../../protocol/machine.ts";
import { useApiQuery } from "../../connection/queries.ts";
import { countOf } from "../../lib/format.ts";
import { AgentMark } from "../../ui/agent-mark.tsx";
import { Sentence } from "../../ui/sentence.tsx";
import "./new.css";

interface Props {
  adapters: AdapterInfo[];
  cwd?: string | undefined;
  chosen: string[];
  /** Several can be ticked. */
  isRace?: boolean;
  onChoose: (id: string) => void;
}

/** The agents that are installed, each with the races that it has won in this project. */
export function AgentPicker({ adapters, cwd = "", chosen, isRace, onChoose }: Props): ReactNode {
  const name = useId();
  const { data: wins = [] } = useApiQuery(["wins", cwd], (api) => api.tasks.wins(cwd), { enabled: cwd !== "" });
  return (
    <fieldset>
      <legend className="section-title">{isRace ? "Agents" : "Agent"}</legend>
      <div className="chips">
        {adapters
          .filter(({ available }) => available)
          .map(({ id, displayName }) => {
            const won = wins.reduce((sum, one) => sum + (one.adapter === id ? one.wins : 0), 0);
            return (
              <label key={id} className="chip agent-chip">
                <input
                  type={isRace ? "checkbox" : "radio"}
                  name={name}
                  checked={chosen.includes(id)}
                  onChange={() => onChoose(id)}
                />
                <span>
                  <AgentMark adapter={id} decorative />
                  <span className="clip">{displayName}</span>
                  {won > 0 && <span className="agent-wins"> {countOf(won, "win")}</span>}
                </span>
              </label>
            );
          })}
      </div>
    </fieldset>
  );
}

/** Lists the agents that are missing. It starts folded, since most users want only one agent. */
export function MissingAgents({ adapters }: { adapters: AdapterInfo[] }): ReactNode {
  const missing = adapters.filter((adapter) => !adapter.available);
  const hasNone = missing.length === adapters.length;
  if (adapters.length === 0)
    return <p className="launcher-note">No agent is enabled. Enable one in CodeTap's config file.</p>;
  if (missing.length === 0) return null;
  return (
    <details className="launcher-missing" open={hasNone}>
      <summary>{hasNone ? "No agent is available" : "Missing an agent?"}</summary>
      {missing.map(({ id, problem }) => (
        <p key={id} className="verbatim">
          {problem && <Sentence text={problem} />}
        </p>
      ))}
    </details>
  );
}
