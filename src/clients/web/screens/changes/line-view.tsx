import "./line-view.css";
import { memo, useEffect, useMemo, useRef, useState } from "react";
import type { CSSProperties, KeyboardEvent, MouseEvent, ReactNode } from "react";
import { revealControls } from "../../../../protocol/text.ts";
import { countOf } from "../../lib/format.ts";
import { Tokens, useHighlighter } from "../../ui/highlight.tsx";
import type { Token } from "../../ui/highlight.tsx";
import { colourLines } from "./lines.ts";
import type { Line } from "./lines.ts";

/** Lines of one file that the user has chosen. They stay as they were seen, also if the file changes. */
export interface Picked {
  path: string;
  lines: readonly Line[];
}

interface Props {
  path: string;
  lines: readonly Line[];
  picked: Picked | undefined;
  onPick: (picked: Picked | undefined) => void;
}

const PAGE = 500;
const LONGEST_LINE = 2000;

/** Code that wraps. A tap picks a line, a second tap all up to there, and a tap on the picked lines none. */
export function LineView({ path, lines, picked, onPick }: Props): ReactNode {
  const [count, setCount] = useState(PAGE);
  const shown = useMemo(() => lines.slice(0, count).map(displayed), [lines, count]);
  const highlight = useHighlighter({ file: path });
  const colours = useMemo(() => highlight && colourLines(shown, highlight), [shown, highlight]);
  const first = picked?.lines[0] ? lines.indexOf(picked.lines[0]) : -1;
  const last = first < 0 ? -1 : first + (picked?.lines.length ?? 0) - 1;
  const box = useRef<HTMLDivElement>(null);
  // The bar that comes with a pick may cover it.
  useEffect(() => {
    if (first === last) box.current?.children[last]?.scrollIntoView({ block: "nearest" });
  }, [first, last]);

  const pick = (from: number, to: number): void => onPick({ path, lines: lines.slice(from, to + 1) });

  function tap({ target, currentTarget }: MouseEvent): void {
    const index = [...currentTarget.children].findIndex((row) => target instanceof Node && row.contains(target));
    if (index < 0 || lines[index]?.kind === "gap" || getSelection()?.isCollapsed === false) return;
    if (first < 0) pick(index, index);
    else if (index >= first && index <= last) onPick(undefined);
    else pick(Math.min(first, index), Math.max(last, index));
  }

  function press(event: KeyboardEvent): void {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") onPick(undefined);
    if (step === undefined) return;
    event.preventDefault();
    let index = first < 0 ? 0 : (step > 0 ? last : first) + step;
    if (shown[index]?.kind === "gap") index += first < 0 ? 1 : step;
    if (!shown[index]) return;
    if (event.shiftKey && first >= 0) pick(Math.min(first, index), Math.max(last, index));
    else pick(index, index);
  }

  const digits = String(shown.at(-1)?.number ?? 0).length;
  return (
    <>
      <div
        ref={box}
        className="lines"
        style={{ "--digits": Math.max(2, digits) } as CSSProperties}
        role="group"
        aria-label={`Lines of ${path}. The arrow keys pick lines to quote.`}
        tabIndex={0}
        onClick={tap}
        onKeyDown={press}
      >
        {shown.map((line, index) => (
          <Row key={index} line={line} tokens={colours?.get(line)} picked={index >= first && index <= last} />
        ))}
      </div>
      {lines.length > count && (
        <button type="button" className="button quiet lines-more" onClick={() => setCount(count + PAGE * 2)}>
          Show more ({countOf(lines.length - count, "line")} left)
        </button>
      )}
    </>
  );
}

const Row = memo(function Row(props: { line: Line; tokens: Token[] | undefined; picked: boolean }): ReactNode {
  const { line, tokens, picked } = props;
  if (line.kind === "gap") return <div className="line-gap clip">⋯ {line.text}</div>;
  return (
    <div className={`line line-${line.kind}${picked ? " line-picked" : ""}`}>
      <span className="line-number">{line.number}</span>
      <span className="line-sign">{{ added: "+", removed: "−", context: "" }[line.kind]}</span>
      <code>{tokens ? <Tokens tokens={tokens} /> : line.text}</code>
    </div>
  );
});

function displayed(line: Line): Line {
  const left = line.text.length - LONGEST_LINE;
  const text = left > 0 ? `${line.text.slice(0, LONGEST_LINE)}… (${countOf(left, "more character")})` : line.text;
  return { ...line, text: revealControls(text) };
}
