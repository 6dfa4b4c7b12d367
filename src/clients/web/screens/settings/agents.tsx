import type { ReactNode } from "react";
import type { AdapterInfo } from "../../../../protocol/machine.ts";
import { useAdapters } from "../../connection/adapters.ts";
import { PRESENT, useApiQuery } from "../../connection/queries.ts";
import { AgentMark } from "../../ui/agent-mark.tsx";
import { Callout } from "../../ui/callout.tsx";
import { Fact, Section } from "./section.tsx";

export function Agents(): ReactNode {
  const { data: adapters, error } = useAdapters();
  return (
    <Section title="Agents">
      {adapters && (
        <ul className="rows">
          {adapters.map((adapter) => (
            <Agent key={adapter.id} adapter={adapter} />
          ))}
        </ul>
      )}
      <Callout>{error?.message}</Callout>
    </Section>
  );
}

function Agent({ adapter: { id, displayName, available, version, problem } }: { adapter: AdapterInfo }): ReactNode {
  const { data: checks, error } = useApiQuery(["adapter-checks", id], (api) => api.adapterChecks(id), {
    ...PRESENT,
    enabled: available,
  });
  const faults = checks?.filter(({ status }) => status !== "ok") ?? [];
  const found =
    faults.map(({ detail }) => detail).join("\n") || `Version ${version ?? "unknown"}${checks ? ", signed in" : ""}`;

  let [tone, state] = ["good", "Ready"];
  if (!available) [tone, state] = ["muted", "Not available"];
  else if (!checks) [tone, state] = ["muted", error ? "Not checked" : "Checking…"];
  else if (faults.some(({ status }) => status === "fault")) [tone, state] = ["bad", "Needs you"];
  else if (faults.length > 0) [tone, state] = ["warning", "May work"];

  return (
    <Fact
      mark={<AgentMark adapter={id} decorative />}
      title={
        <span className="settings-line">
          {displayName} <span className={`settings-state settings-${tone}`}>{state}</span>
        </span>
      }
      detail={problem ?? found}
    />
  );
}
