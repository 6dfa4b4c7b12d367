import type { Session } from "../../../../protocol/session.ts";

/** What Home lists. */
export interface Filter {
  q?: string;
  /** A project's path. */
  project?: string;
  agent?: string;
  archived?: boolean;
  /** Only the scripted runs, which otherwise fold into one row. */
  runs?: boolean;
}

export function parseFilter(queryString: string): Filter {
  const query = new URLSearchParams(queryString);
  const [q, project, agent] = ["q", "project", "agent"].map((name) => query.get(name) || undefined);
  const [archived, runs] = ["archived", "runs"].map((name) => query.has(name) || undefined);
  return { q: q?.trim() || undefined, project, agent, archived, runs };
}

/** Empty, or with its `?`. */
export function formatFilter({ q, project, agent, archived, runs }: Filter): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries({ project, agent, archived: archived && "1", runs: runs && "1", q })) {
    if (value) query.set(name, value);
  }
  const text = query.toString();
  return text && `?${text}`;
}

/** Whether Home shows one plain list in place of its groups. */
export function isFlat({ q, archived, runs }: Filter): boolean {
  return Boolean(q || archived || runs);
}

export function inScope(
  session: Pick<Session, "project" | "adapter"> | undefined,
  { project, agent }: Filter,
): boolean {
  return (!project || session?.project.path === project) && (!agent || session?.adapter === agent);
}
