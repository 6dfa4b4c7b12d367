import { useState } from "react";
import type { ReactNode } from "react";
import { useAdapter } from "../../connection/adapters.ts";
import { folderName } from "../../lib/paths.ts";
import { Chip, ToggleChip } from "../../ui/chip.tsx";
import { onDemand } from "../../ui/on-demand.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { type Filter, isFlat } from "./filter.ts";
import { useByProject } from "./grouping.ts";

const Projects = onDemand("the projects", async () => (await import("./filter-lists.tsx")).Projects);
const Agents = onDemand("the agents", async () => (await import("./filter-lists.tsx")).Agents);

export function FilterBar({ filter, narrow }: { filter: Filter; narrow: (change: Filter) => void }): ReactNode {
  const { project, agent, archived = false, runs } = filter;
  const [sheet, setSheet] = useState<"project" | "agent">();
  const agentName = useAdapter(agent ?? "")?.displayName ?? agent;
  const [byProject, setByProject] = useByProject();
  const close = (): void => setSheet(undefined);
  function choose(change: Filter): void {
    close();
    narrow(change);
  }

  return (
    <div className="filter-bar" role="group" aria-label="Filters">
      <Chip name="Project" value={project && folderName(project)} onClick={() => setSheet("project")} />
      <Chip name="Agent" value={agentName} onClick={() => setSheet("agent")} />
      {runs ? (
        <ToggleChip name="Runs" isOn onClick={() => narrow({ runs: false })} />
      ) : (
        <ToggleChip name="Archived" isOn={archived} onClick={() => narrow({ archived: !archived })} />
      )}
      {!isFlat(filter) && !project && (
        <ToggleChip name="By project" isOn={byProject} onClick={() => setByProject(!byProject)} />
      )}
      {sheet === "project" && (
        <Sheet title="Browse a project" tall cancels onClose={close}>
          <Projects chosen={project} onChoose={(path) => choose({ project: path })} />
        </Sheet>
      )}
      {sheet === "agent" && (
        <Sheet title="Browse an agent" cancels onClose={close}>
          <Agents chosen={agent} onChoose={(id) => choose({ agent: id })} />
        </Sheet>
      )}
    </div>
  );
}
