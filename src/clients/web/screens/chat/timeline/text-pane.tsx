import { memo, useMemo } from "react";
import type { ReactElement, ReactNode } from "react";
import { Virtualizer } from "virtua";
import { revealControls } from "../../../../../protocol/text.ts";
import { diffParts, parseDiff } from "../../../lib/diff.ts";
import { DiffLines } from "../../../ui/code.tsx";
import { Highlighted, Tokens, useHighlightedLines } from "../../../ui/highlight.tsx";
import type { Syntax } from "../../../ui/highlight.tsx";
import { textParts } from "./tool-text.ts";

/** Beyond this, only the part in view is drawn. */
const LONG_CHARS = 20_000;

interface TextProps extends Syntax {
  text: string;
  /** With it, the lines are numbered. */
  firstLine?: number;
}

/** Text of any length, in a box that scrolls. */
export function TextPane({ className, text, firstLine, ...syntax }: TextProps & { className: string }): ReactNode {
  const long = text.length > LONG_CHARS;
  const parts = useMemo(() => (long ? textParts(text) : [{ text, line: 0 }]), [long, text]);
  return (
    <Pane className={className} long={long} parts={parts}>
      {(part, index) => (
        <Lines key={index} {...syntax} text={part.text} firstLine={firstLine && firstLine + part.line} />
      )}
    </Pane>
  );
}

export function DiffPane({ diff, file }: { diff: string; file: string }): ReactNode {
  const parts = useMemo(() => diffParts(parseDiff(revealControls(diff)), file), [diff, file]);
  return (
    <Pane className="diff" long={diff.length > LONG_CHARS} parts={parts}>
      {(part, index) => <DiffLines key={index} part={part} />}
    </Pane>
  );
}

function Pane<T>(props: {
  className: string;
  long: boolean;
  parts: T[];
  children: (part: T, index: number) => ReactElement;
}): ReactNode {
  const { className, long, parts, children } = props;
  return (
    <pre className={`code verbatim pane ${className}`} data-long={long || undefined} tabIndex={0}>
      {long ? <Virtualizer data={parts}>{children}</Virtualizer> : parts.map(children)}
    </pre>
  );
}

const Lines = memo(function Lines({ firstLine, ...props }: TextProps): ReactNode {
  return firstLine ? <NumberedLines firstLine={firstLine} {...props} /> : <Highlighted {...props} />;
});

function NumberedLines({ text, firstLine, ...syntax }: TextProps & { firstLine: number }): ReactNode {
  return useHighlightedLines(text, syntax).map((tokens, index) => (
    <div key={index} className="numbered" data-line={firstLine + index}>
      <Tokens tokens={tokens} />
    </div>
  ));
}
