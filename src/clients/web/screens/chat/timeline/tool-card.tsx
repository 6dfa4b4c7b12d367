import "./tool-card.css";
import { useMemo } from "react";
import type { ReactNode } from "react";
import type { ToolItem } from "../../../../../protocol/item.ts";
import { plainText, revealControls } from "../../../../../protocol/text.ts";
import { isOutputRedundant, questionText } from "../../../../../protocol/tool-text.ts";
import { useConnection } from "../../../connection/hooks.ts";
import { useAction } from "../../../lib/action.ts";
import { Callout } from "../../../ui/callout.tsx";
import { CopyButton } from "../../../ui/copy-button.tsx";
import { Markdown } from "../../../ui/markdown.tsx";
import { useRemembered, useTimelineScope } from "./context.ts";
import { Pictures } from "./pictures.tsx";
import { DiffPane, TextPane } from "./text-pane.tsx";
import { argumentsOf, argumentText, indentJson, todoSteps, withoutLineNumbers } from "./tool-text.ts";
import type { TodoStep } from "./tool-text.ts";

/** Longer text is too slow to lay out at once, and goes into a pane. */
const MOST_PROSE_CHARS = 20_000;
const STEP_STATES: Record<TodoStep["state"], string> = { done: "Done", doing: "In progress", open: "To do" };

/** An opened tool call: what was asked, then `children`, then what came of it. */
export function ToolCard({ tool: brief, children }: { tool: ToolItem; children: ReactNode }): ReactNode {
  const { api } = useConnection();
  const { sessionId } = useTimelineScope();
  const action = useAction();
  const [whole, setWhole] = useRemembered<ToolItem | undefined>(`whole ${brief.id}`, () => undefined);
  const tool = brief.truncated && whole?.status === brief.status ? whole : brief;
  const { place, category } = tool;
  const shown = isOutputRedundant(tool) ? undefined : tool.output;
  const output = useMemo(() => {
    const text = plainText(shown ?? "").trimEnd();
    return category === "read" ? withoutLineNumbers(text) : { text };
  }, [shown, category]);

  async function loadWhole(at: string): Promise<void> {
    const item = await api.item(sessionId, at);
    if (item.kind === "tool") setWhole(item);
  }

  return (
    <>
      <Input tool={tool} />
      {children}
      {output.text && <Output tool={tool} {...output} />}
      <Pictures item={brief} />
      <Callout>{action.error}</Callout>
      <div className="tool-actions">
        {tool.truncated && <span className="row-detail">Shortened</span>}
        {tool.truncated && place && (
          <button
            type="button"
            className="button quiet"
            disabled={action.running}
            onClick={() => action.run(() => loadWhole(place))}
          >
            {action.running ? "Loading…" : "Show all"}
          </button>
        )}
        {/* A shortened text would be pasted as if it were whole. */}
        {!tool.truncated && <CopyButtons tool={tool} output={output.text} />}
      </div>
    </>
  );
}

function CopyButtons({ tool, output }: { tool: ToolItem; output: string }): ReactNode {
  if (tool.diff) return <CopyButton label="Copy diff" text={tool.diff} />;
  if (todoSteps(tool)) return null;
  return (
    <>
      {tool.category === "shell" && tool.input && <CopyButton label="Copy command" text={tool.input} />}
      {tool.category === "plan" && tool.input && <CopyButton label="Copy plan" text={tool.input} />}
      {output && <CopyButton label={tool.category === "read" ? "Copy text" : "Copy output"} text={output} />}
    </>
  );
}

function Input({ tool }: { tool: ToolItem }): ReactNode {
  const { category, summary, diff, input = summary } = tool;
  const steps = todoSteps(tool);
  if (steps) return <TodoList steps={steps} />;
  const asked = questionText(tool);
  if (asked) return <p className="tool-prose verbatim">{revealControls(asked)}</p>;
  if (category === "shell") {
    return (
      <>
        <TextPane className="tool-command" text={revealControls(input)} language="bash" />
        {diff && <DiffPane diff={diff} file="" />}
      </>
    );
  }
  if (diff) {
    return (
      <>
        <p className="tool-path verbatim">{revealControls(input)}</p>
        <DiffPane diff={diff} file={summary} />
      </>
    );
  }
  const fields = input.length > MOST_PROSE_CHARS ? undefined : argumentsOf(input);
  if (category === "read" && (input === summary || (fields?.length === 1 && fields[0]?.[1] === summary))) {
    return <p className="tool-path verbatim">{revealControls(summary)}</p>;
  }
  if (fields) return <Arguments fields={fields} links={category === "web"} />;
  if (category === "plan" || category === "subagent") return <Prose text={input} />;
  return <TextPane className="tool-input" text={revealControls(input)} />;
}

function Output({ tool, text, firstLine }: { tool: ToolItem; text: string; firstLine?: number }): ReactNode {
  const { category, status } = tool;
  const json = useMemo(() => (category === "read" ? undefined : indentJson(text)), [category, text]);
  if (status !== "done" && status !== "running") return <TextPane className="tool-output" text={text} />;
  // The output of these tools only says that they worked.
  if (todoSteps(tool) || (tool.diff && category !== "shell" && !text.includes("\n"))) return null;
  if (category === "read")
    return <TextPane className="tool-output" text={text} firstLine={firstLine} file={tool.summary} />;
  if (json && category !== "shell") return <TextPane className="tool-output" text={json} language="json" />;
  if (category === "web" || category === "subagent") return <Prose text={text} />;
  return <TextPane className="tool-output" text={text} />;
}

function Prose({ text }: { text: string }): ReactNode {
  if (text.length > MOST_PROSE_CHARS) return <TextPane className="tool-output" text={text} />;
  return (
    <div className="pane tool-prose" tabIndex={0}>
      <Markdown text={text} />
    </div>
  );
}

function TodoList({ steps }: { steps: TodoStep[] }): ReactNode {
  return (
    <ul className="todo-list">
      {steps.map(({ text, state }, index) => (
        <li key={index} className={`todo-${state}`}>
          <span className="todo-box" role="img" aria-label={STEP_STATES[state]} />
          <span className="verbatim">{text}</span>
        </li>
      ))}
    </ul>
  );
}

function Arguments({ fields, links }: { fields: [string, unknown][]; links: boolean }): ReactNode {
  return (
    <dl className="pane tool-arguments" tabIndex={0}>
      {fields.map(([name, value]) => {
        const text = revealControls(argumentText(value));
        return (
          <div key={name}>
            <dt className="verbatim">{revealControls(name)}</dt>
            <dd className="verbatim">
              {links && /^https?:\/\/\S+$/.test(text) ? (
                <a href={text} target="_blank" rel="noreferrer">
                  {text}
                </a>
              ) : (
                text
              )}
            </dd>
          </div>
        );
      })}
    </dl>
  );
}
