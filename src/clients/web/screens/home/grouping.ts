import type { Project, Session } from "../../../../protocol/session.ts";
import { useStored } from "../../lib/stored.ts";
import type { From } from "../../machines/each.tsx";

export function useByProject(): [boolean, (isOn: boolean) => void] {
  const [grouping, setGrouping] = useStored("grouping");
  return [grouping === "project", (isOn) => setGrouping(isOn ? "project" : "")];
}

/** Projects and their sessions keep the order in which they come. */
export function groupByProject(sessions: From<Session>[]): { project: Project; sessions: From<Session>[] }[] {
  const groups = new Map<string, { project: Project; sessions: From<Session>[] }>();
  for (const one of sessions) {
    const { project } = one.value;
    const group = groups.get(project.path) ?? { project, sessions: [] };
    groups.set(project.path, group);
    group.sessions.push(one);
  }
  const all = [...groups.values()];
  // Two projects of one name are told apart by their paths.
  return all.map((group) => {
    const { name, path } = group.project;
    const hasTwin = all.some(({ project }) => project.name === name && project.path !== path);
    return hasTwin ? { ...group, project: { path, name: path } } : group;
  });
}
