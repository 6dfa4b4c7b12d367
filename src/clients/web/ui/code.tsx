import "./code.css";
import { memo, useMemo } from "react";
import type { ReactNode } from "react";
import type { ToolCall } from "../../../protocol/item.ts";
import { revealControls } from "../../../protocol/text.ts";
import { diffParts, parseDiff } from "../lib/diff.ts";
import type { DiffPart } from "../lib/diff.ts";
import { Tokens, useHighlighter } from "./highlight.tsx";

/** Wraps, so that no part of a command hides beyond the edge. */
export function Code({ text }: { text: string }): ReactNode {
  return <pre className="code verbatim">{text}</pre>;
}

/** `file` tells the language, where the diff itself names none. */
function Diff({ diff, file }: { diff: string; file?: string }): ReactNode {
  const parts = useMemo(() => diffParts(parseDiff(revealControls(diff)), file), [diff, file]);
  return (
    <pre className="code diff verbatim">
      {parts.map((part, index) => (
        <DiffLines key={index} part={part} />
      ))}
    </pre>
  );
}

export const DiffLines = memo(function DiffLines({ part: { lines, file } }: { part: DiffPart }): ReactNode {
  const highlight = useHighlighter({ file });
  // Old and new are coloured apart, or a string that a changed line opens would be opened twice.
  const [before, after] = (["removed", "added"] as const).map((side) => {
    const own = lines.filter(({ kind }) => kind === side || kind === "context");
    const tokens = highlight?.(own.map(({ text }) => text.slice(1)).join("\n"));
    return new Map(own.map((line, index) => [line, tokens?.[index]]));
  });
  return lines.map((line, index) => {
    const tokens = after?.get(line) ?? before?.get(line);
    return (
      <div key={index} className={`diff-${line.kind}`}>
        {tokens ? line.text.slice(0, 1) || " " : line.text || " "}
        {tokens && (
          <span className="diff-text">
            <Tokens tokens={tokens} />
          </span>
        )}
      </div>
    );
  });
});

export function DiffStat({ tool }: { tool: Pick<ToolCall, "added" | "removed"> }): ReactNode {
  if (!tool.added && !tool.removed) return null;
  return (
    <span className="diff-stat">
      {tool.added ? <ins>+{tool.added}</ins> : null} {tool.removed ? <del>−{tool.removed}</del> : null}
    </span>
  );
}

/** All that a tool call runs or changes. */
export function ToolInput({ tool }: { tool: ToolCall }): ReactNode {
  if (!tool.diff) return <Code text={revealControls(tool.input ?? tool.summary)} />;
  const changesFilesOnly = tool.category === "edit" || tool.category === "write";
  return (
    <>
      <p className="tool-target verbatim">
        <code>{revealControls(tool.summary)}</code> <DiffStat tool={tool} />
      </p>
      {tool.input && !changesFilesOnly && <Code text={revealControls(tool.input)} />}
      <Diff diff={tool.diff} file={tool.summary} />
    </>
  );
}
