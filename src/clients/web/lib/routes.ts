import type { Hit } from "../../../protocol/history.ts";

export type Route =
  | { screen: "home" | "new" | "settings" | "tasks" | "new-task" | "usage" | "unknown" }
  | { screen: "task"; taskId: string }
  | { screen: "chat"; sessionId: string }
  | { screen: "terminal" | "shell" | "preview"; sessionId: string }
  | { screen: "race"; raceId: string }
  /** `page` is a spec's id, or `new`. The project is in the query, as `cwd`. */
  | { screen: "specs"; page?: string }
  /** With a path, that file or folder of the project. */
  | { screen: "changes"; sessionId: string; path?: string };

const PARTS = ["terminal", "shell", "preview", "changes"] as const;

export function parseRoute(pathname: string): Route {
  const path = splitMachine(pathname).path.replace(/\/+$/, "");
  if (path === "") return { screen: "home" };
  if (path === "/tasks") return { screen: "tasks" };
  if (path === "/tasks/new") return { screen: "new-task" };
  const taskId = /^\/tasks\/([\w-]+)$/.exec(path)?.[1];
  if (taskId) return { screen: "task", taskId };
  const raceId = /^\/tasks\/race\/([\w-]+)$/.exec(path)?.[1];
  if (raceId) return { screen: "race", raceId };
  if (path === "/new") return { screen: "new" };
  if (path === "/settings") return { screen: "settings" };
  if (path === "/usage") return { screen: "usage" };
  const specs = /^\/specs(?:\/([^/]+))?$/.exec(path);
  if (specs) return { screen: "specs", page: specs[1] };
  const [, id, part, file = ""] =
    /^\/s\/([^/]+)(?:\/(terminal$|shell$|preview$|changes$|files)(?:\/(.+))?)?$/.exec(path) ?? [];
  if (id === undefined) return { screen: "unknown" };
  try {
    const sessionId = decodeURIComponent(id);
    if (part === "files") return { screen: "changes", sessionId, path: decodeURIComponent(file) };
    return { screen: PARTS.find((one) => one === part) ?? "chat", sessionId };
  } catch {
    return { screen: "unknown" };
  }
}

/** These screens belong to no single machine: they cover all of them, or are about this device. */
const OF_THE_FRONT = /^\/(settings|tasks)?\/?(\?|$)/;

/** A joined machine has every screen, below `/m/ID`. The front's `machine` is empty. */
export function splitMachine(pathname: string): { machine: string; path: string } {
  const [, machine = "", path = pathname] = /^\/m\/(\w+)(\/.*)$/.exec(pathname) ?? [];
  return { machine: OF_THE_FRONT.test(path) ? "" : machine, path };
}

export function onMachine(machine: string, path: string): string {
  return !machine || path.startsWith("/m/") || OF_THE_FRONT.test(path) ? path : `/m/${machine}${path}`;
}

export function chatPath(sessionId: string): string {
  return `/s/${encodeURIComponent(sessionId)}`;
}

export function terminalPath(sessionId: string): string {
  return `${chatPath(sessionId)}/terminal`;
}

export function shellPath(sessionId: string): string {
  return `${chatPath(sessionId)}/shell`;
}

/** With no port, the session's first server. */
export function previewPath(sessionId: string, port?: number, page = "/"): string {
  const query = new URLSearchParams({ ...(port && { port: String(port) }), ...(page !== "/" && { page }) });
  return `${chatPath(sessionId)}/preview?${query}`.replace(/\?$/, "");
}

export function changesPath(sessionId: string, comparison: { since?: string; turn?: string } = {}): string {
  return `${chatPath(sessionId)}/changes?${new URLSearchParams(comparison)}`.replace(/\?$/, "");
}

export function filesPath(sessionId: string, path = ""): string {
  return [`${chatPath(sessionId)}/files`, ...path.split("/").filter(Boolean).map(encodeURIComponent)].join("/");
}

/** For a file as a reply names it. The screen finds its path. */
export function namedFilePath(sessionId: string, name: string, line?: number): string {
  return `${filesPath(sessionId)}?${new URLSearchParams({ name, ...(line && { line: String(line) }) })}`;
}

export function racePath(raceId: string): string {
  return `/tasks/race/${encodeURIComponent(raceId)}`;
}

export function taskPath(taskId: string): string {
  return `/tasks/${encodeURIComponent(taskId)}`;
}

export function newTaskPath(from?: { cwd: string; spec: string }): string {
  return from ? `/tasks/new?${new URLSearchParams(from)}` : "/tasks/new";
}

export function specListPath(cwd: string): string {
  return `/specs?cwd=${encodeURIComponent(cwd)}`;
}

/** Where a chat opens, and what it marks there. */
export interface HitAddress {
  place: string;
  itemId: string;
  words: string[];
}

export function hitPath(sessionId: string, hit: Hit | undefined): string {
  if (!hit?.place || !hit.itemId) return chatPath(sessionId);
  const query = new URLSearchParams({ at: hit.place, item: hit.itemId });
  const words = hit.snippet.filter(({ match }) => match).map(({ text }) => text);
  for (const word of new Set(words)) query.append("mark", word);
  return `${chatPath(sessionId)}?${query}`;
}

export function parseHit(queryString: string): HitAddress | undefined {
  const query = new URLSearchParams(queryString);
  const [place, itemId] = [query.get("at"), query.get("item")];
  return place && itemId ? { place, itemId, words: query.getAll("mark").filter(Boolean) } : undefined;
}
