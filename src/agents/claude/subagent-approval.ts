import type { ToolCall } from "../../protocol/item.ts";
import { squash } from "../../protocol/text.ts";
import type { AgentRequest } from "../adapter.ts";
import type { Dialogs } from "../shared/dialogs.ts";
import { ALLOW, DENY, denialMessage } from "../shared/requests.ts";
import type { DialogView } from "../shared/view.ts";

export type SubagentCall = Pick<AgentRequest, "tool" | "title">;

/** A subagent's approval that was left to the desk can only be answered by keys. `calls` are the hooks that were let go. */
export function subagentApproval(
  view: DialogView,
  calls: SubagentCall[],
  dialogs: Dialogs,
): Omit<AgentRequest, "key"> | undefined {
  const subagent = /· from the (.+) agent$/.exec(view.title ?? "")?.[1];
  if (!subagent || !view.menu.some(({ label }) => label === "Yes")) return undefined;
  const lines = view.lines.slice(1, view.menu[0]?.row);
  const body = lines.join("\n").trim();
  const fitting = calls.filter(({ tool }) => tool && isShown(tool, lines.map(squash)));
  // With two that fit, the screen's own text is all that can be trusted.
  const call = new Set(fitting.map(({ tool }) => JSON.stringify(tool))).size === 1 ? fitting[0] : undefined;
  return {
    kind: "approval",
    title: call?.title ?? "Allow this?",
    tool: call?.tool,
    text: call ? undefined : body,
    subagent,
    options: [ALLOW, DENY],
    async answer({ option, text }) {
      await dialogs.choose(view, (label) => (option === ALLOW.id ? label === "Yes" : label.startsWith("No")));
      return { followUp: option === DENY.id && text ? denialMessage(call?.tool, text) : undefined };
    },
  };
}

/** A command fills whole rows. A file's row has its path from the project's folder. */
function isShown({ category, input = "", summary, diff = "" }: ToolCall, rows: string[]): boolean {
  if (category === "shell")
    return rows.some((_, from) =>
      rows.some((__, to) => to >= from && rows.slice(from, to + 1).join("") === squash(input)),
    );
  const added = rows.flatMap((row) => /^\d+\+(.+)/.exec(row)?.[1] ?? []);
  return (
    rows.some((row) => row !== "" && `/${squash(summary)}`.endsWith(`/${row}`)) &&
    added.every((row) => squash(diff).includes(row))
  );
}
