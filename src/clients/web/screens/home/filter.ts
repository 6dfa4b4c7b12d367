import type { Session } from "../../../../protocol/session.ts";

/** What Home lists. */
export interface Filter {
  q?: string;
  /** A project's path. */
  project?: string;
  agent?: string;
  archived?: boolean;
}

export function parseFilter(queryString: string): Filter {
  const query = new URLSearchParams(queryString);
  const [q, project, agent] = ["q", "project", "agent"].map((name) => query.get(name) || undefined);
  return { q: q?.trim() || undefined, project, agent, archived: query.has("archived") || undefined };
}

/** Empty, or with its `?`. */
export function formatFilter({ q, project, agent, archived }: Filter): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries({ project, agent, archived: archived ? "1" : undefined, q })) {
    if (value) query.set(name, value);
  }
  const text = query.toString();
  return text && `?${text}`;
}

export function inScope(
  session: Pick<Session, "project" | "adapter"> | undefined,
  { project, agent }: Filter,
): boolean {
  return (!project || session?.project.path === project) && (!agent || session?.adapter === agent);
}
