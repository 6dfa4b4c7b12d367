import type { ReactNode } from "react";
import type { AdapterInfo, RecentProject } from "../../../../protocol/machine.ts";
import { useAdapters } from "../../connection/adapters.ts";
import { useRecentProjects } from "../../connection/queries.ts";
import { LoadFailed, Loading } from "../../ui/placeholder.tsx";

export interface LaunchChoices {
  projects: RecentProject[];
  adapters: AdapterInfo[];
}

/** Shows a form once the projects and agents that it offers have loaded. */
export function WithLaunchChoices({ children }: { children: (choices: LaunchChoices) => ReactNode }): ReactNode {
  const projects = useRecentProjects();
  // The user may have installed an agent since the page loaded.
  const adapters = useAdapters({ refetchOnMount: "always" });
  if (projects.data && adapters.data) return children({ projects: projects.data, adapters: adapters.data });
  const error = projects.error ?? adapters.error;
  if (!error) return <Loading label="Loading projects and agents…" />;
  const retry = (): void => [projects, adapters].forEach(({ refetch }) => void refetch());
  return <LoadFailed title="Projects and agents did not load" error={error} retry={retry} />;
}
