import { useQueries } from "@tanstack/react-query";
import { useState } from "react";
import type { ReactNode } from "react";
import type { RecentProject } from "../../../../protocol/machine.ts";
import { useAdapters } from "../../connection/adapters.ts";
import { useConnection } from "../../connection/hooks.ts";
import { apiQuery } from "../../connection/queries.ts";
import { useEachLink } from "../../machines/each.tsx";
import { AgentMark } from "../../ui/agent-mark.tsx";
import { LITERAL_INPUT } from "../../ui/form.tsx";
import { LoadFailed, Loading } from "../../ui/placeholder.tsx";

const FIND_FROM = 8;
const MOST_SHOWN = 200;

interface ListProps {
  chosen: string | undefined;
  /** With undefined for all. */
  onChoose: (value: string | undefined) => void;
}

function Option({ value, chosen, onChoose, children }: ListProps & { value?: string; children: ReactNode }): ReactNode {
  return (
    <button type="button" className="row filter-option" aria-current={value === chosen} onClick={() => onChoose(value)}>
      {children}
    </button>
  );
}

/** An agent that is not installed is listed only if it has saved conversations. */
export function Agents(props: ListProps): ReactNode {
  const connection = useConnection();
  const all = useAdapters().data ?? [];
  const saved = useQueries({
    queries: all.map(({ id, available }) => ({
      ...apiQuery(connection, ["agent-sessions", id], (api) => api.sessions({ adapter: id, limit: 1 })),
      enabled: !available,
    })),
  });
  const adapters = all.filter(
    ({ id, available }, index) => available || id === props.chosen || saved[index]?.data?.total,
  );
  return (
    <div className="rows">
      <Option {...props}>All agents</Option>
      {adapters.map(({ id, displayName }) => (
        <Option key={id} value={id} {...props}>
          <AgentMark adapter={id} decorative />
          {displayName}
        </Option>
      ))}
    </div>
  );
}

/** The filter goes by path, so a path that several machines have is one choice. */
function byPath(all: RecentProject[]): RecentProject[] {
  const projects = new Map<string, RecentProject>();
  for (const one of all)
    projects.set(one.path, { ...one, sessions: one.sessions + (projects.get(one.path)?.sessions ?? 0) });
  return [...projects.values()];
}

export function Projects(props: ListProps): ReactNode {
  const [front, ...others] = useQueries({
    queries: useEachLink().map(({ connection }) =>
      apiQuery(connection, ["projects", "all"], (api) => api.projects({ all: true })),
    ),
  });
  const [text, setText] = useState("");
  if (front?.error) return <LoadFailed title="The projects did not load" error={front.error} retry={front.refetch} />;
  if (!front?.data) return <Loading label="Loading projects…" />;
  const all = [front, ...others].flatMap(({ data }) => data ?? []);
  const projects = byPath(others.length > 0 ? all.toSorted((a, b) => b.lastModified - a.lastModified) : all);
  const found = projects.filter(({ path }) => path.toLowerCase().includes(text.trim().toLowerCase()));

  return (
    <>
      {projects.length >= FIND_FROM && (
        <input
          {...LITERAL_INPUT}
          className="field"
          type="search"
          aria-label="Find a project"
          placeholder="Find a project"
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
      )}
      <div className="scroller">
        <div className="rows">
          <Option {...props}>All projects</Option>
          {found.slice(0, MOST_SHOWN).map(({ path, name, sessions }) => (
            <Option key={path} value={path} {...props}>
              <span className="row-text">
                <span className="session-title clip">{name}</span>
                <span className="row-detail clip">{path}</span>
              </span>
              <span className="row-detail">{sessions.toLocaleString()}</span>
            </Option>
          ))}
          {found.length > MOST_SHOWN && (
            <p className="row muted">Type to find the other {found.length - MOST_SHOWN}.</p>
          )}
          {found.length === 0 && text !== "" && <p className="row muted">No project has that in its path.</p>}
        </div>
      </div>
    </>
  );
}
