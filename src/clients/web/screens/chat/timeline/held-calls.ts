import type { Item, ToolItem } from "../../../../../protocol/item.ts";
import type { OpenRequest } from "../../../../../protocol/request.ts";

/**
 * The ids of the tool calls that wait for the user: one that a request is about, and those in line behind it. An agent's
 * file calls them running.
 */
export function heldCalls(items: readonly Item[], requests: readonly OpenRequest[]): Set<string> {
  const open = items.filter((item): item is ToolItem => item.kind === "tool" && item.status === "running");
  const first = open.findIndex((call) => requests.some((request) => isAbout(request, call)));
  return new Set(first < 0 ? [] : open.slice(first).map(({ id }) => id));
}

function isAbout({ kind, tool }: OpenRequest, call: ToolItem): boolean {
  if (!tool) return kind === call.category;
  // A request names a file by its full path, also where the model did not.
  return (
    tool.category === call.category && (tool.summary === call.summary || tool.summary.endsWith(`/${call.summary}`))
  );
}
