import type { ReactNode } from "react";
import type { ToolCategory, ToolItem } from "../../../../../protocol/item.ts";
import { oneLine, revealControls } from "../../../../../protocol/text.ts";
import { isOutputRedundant, statusLabel, usersWords } from "../../../../../protocol/tool-text.ts";
import { DiffStat } from "../../../ui/code.tsx";
import { Spinner } from "../../../ui/placeholder.tsx";
import { useTimelineScope } from "./context.ts";
import { Fold } from "./fold.tsx";
import { KindIcon } from "./kind-icon.tsx";
import { ToolCard } from "./tool-card.tsx";
import { todoSteps } from "./tool-text.ts";

/** The other categories go by the tool's own name. */
const VERBS: Partial<Record<ToolCategory, string>> = {
  shell: "Run",
  read: "Read",
  edit: "Edit",
  write: "Write",
  search: "Search",
  web: "Web",
  todo: "To-do",
  mcp: "MCP",
  subagent: "Subagent",
  question: "Question",
  plan: "Plan",
};
const FILE_CATEGORIES = new Set<ToolCategory>(["read", "edit", "write"]);
const PROSE_CATEGORIES = new Set<ToolCategory>(["todo", "subagent", "question", "plan"]);

/** `children` are a subagent's steps. */
export function ToolRow({ tool, held, children }: { tool: ToolItem; held: boolean; children: ReactNode }): ReactNode {
  const { isSaved } = useTimelineScope();
  const status = held ? "waiting" : isSaved && tool.status === "running" ? "unfinished" : tool.status;
  const steps = status === "done" ? todoSteps(tool) : undefined;
  return (
    <>
      <Fold
        id={tool.id}
        label="Tool call"
        head={
          <>
            <KindIcon kind={tool.category} />
            <span className="fold-kind clip">{VERBS[tool.category] ?? tool.name}</span> <Summary tool={tool} />{" "}
            <DiffStat tool={tool} /> {status === "running" && <Spinner />}
            <span className={`tool-status tool-${status}`}>
              {steps
                ? `${steps.filter(({ state }) => state === "done").length}/${steps.length}`
                : status === tool.status
                  ? statusLabel(tool)
                  : status}
            </span>
          </>
        }
      >
        <ToolCard tool={tool}>{children}</ToolCard>
      </Fold>
      <Decision tool={tool} />
    </>
  );
}

/**
 * Shows the user's answer, or why a call was denied. It is outside the fold, so that it is seen without opening the
 * row.
 */
function Decision({ tool }: { tool: ToolItem }): ReactNode {
  const words = usersWords(tool);
  if (words) {
    return (
      <div className="prompt-row tool-words">
        <article className="bubble verbatim" aria-label="Your answer">
          {words}
        </article>
      </div>
    );
  }
  if (tool.status !== "denied" || !tool.output || isOutputRedundant(tool)) return null;
  return <p className="row-detail tool-words">{oneLine(tool.output, 200)}</p>;
}

function Summary({ tool: { name, category, summary } }: { tool: ToolItem }): ReactNode {
  const { cwd } = useTimelineScope();
  const text = summary === name && !VERBS[category] ? "" : revealControls(summary);
  if (PROSE_CATEGORIES.has(category)) return <span className="fold-summary clip">{text}</span>;
  if (!FILE_CATEGORIES.has(category)) return <code className="fold-summary clip">{text}</code>;
  const files = text.split(", ").map((file) => (file.startsWith(`${cwd}/`) ? file.slice(cwd.length + 1) : file));
  return (
    <code className="fold-summary fold-path clip">
      <bdi>{files.join(", ")}</bdi>
    </code>
  );
}
