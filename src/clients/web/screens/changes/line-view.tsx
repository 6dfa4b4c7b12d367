import {
  type CSSProperties,
  Fragment,
  type KeyboardEvent,
  memo,
  type MouseEvent,
  type ReactNode,
  type RefObject,
  useEffect,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "react";
import "./line-view.css";
import { revealControls } from "../../../../protocol/text.ts";
import { countOf } from "../../lib/format.ts";
import { Tokens, useHighlighter } from "../../ui/highlight.tsx";
import type { Token } from "../../ui/highlight.tsx";
import { CommentNote } from "./comments-bar.tsx";
import { anchorOf, useComments } from "./comments.ts";
import { colourLines, type Line, pairLines } from "./lines.ts";

/** Lines of one file that the user has chosen. They stay as they were seen, also if the file changes. */
export interface Picked {
  path: string;
  lines: readonly Line[];
}

interface Props {
  sessionId: string;
  path: string;
  lines: readonly Line[];
  /** The number of a line to mark and to scroll to. */
  shownLine?: number | undefined;
  picked: Picked | undefined;
  onPick: (picked: Picked | undefined) => void;
}

const PAGE = 500;
const LONGEST_LINE = 2000;
/** About 40 characters on each side. */
const TWO_SIDES_PX = 720;

/** Shows lines of code. A tap picks a line, a second tap extends the pick, and a tap on the picked lines clears it. */
export function LineView({ sessionId, path, lines, shownLine = 0, picked, onPick }: Props): ReactNode {
  const [asked, setCount] = useState(PAGE);
  const count = Math.max(asked, shownLine + PAGE / 2);
  const { comments, remove } = useComments(sessionId);
  const shown = useMemo(() => lines.slice(0, count).map(displayed), [lines, count]);
  const highlight = useHighlighter({ file: path });
  const colours = useMemo(() => highlight && colourLines(shown, highlight), [shown, highlight]);
  const first = picked?.lines[0] ? lines.indexOf(picked.lines[0]) : -1;
  const last = first < 0 ? -1 : first + (picked?.lines.length ?? 0) - 1;
  const box = useRef<HTMLDivElement>(null);
  const isSplit = useWidth(box) >= TWO_SIDES_PX && new Set(lines.map(({ kind }) => kind)).size > 1;
  function scrollTo(index: number, block: ScrollLogicalPosition): void {
    box.current?.querySelector(`[data-index="${index}"]`)?.scrollIntoView({ block });
  }
  // The comment bar that opens with a pick may cover the picked line.
  useEffect(() => {
    if (first === last) scrollTo(last, "nearest");
  }, [first, last]);
  useEffect(() => scrollTo(shownLine - 1, "center"), [shownLine]);
  /** The line from which the arrow keys continue after a pick is cleared. */
  const resting = useRef(0);
  useEffect(() => {
    if (last >= 0) resting.current = last;
  }, [last]);

  const pick = (from: number, to: number): void => onPick({ path, lines: lines.slice(from, to + 1) });

  function tap({ target }: MouseEvent): void {
    const row = target instanceof Element ? target.closest<HTMLElement>("[data-index]") : null;
    const index = Number(row?.dataset.index ?? -1);
    if (index < 0 || lines[index]?.kind === "gap" || getSelection()?.isCollapsed === false) return;
    if (first < 0) pick(index, index);
    else if (index >= first && index <= last) onPick(undefined);
    else pick(Math.min(first, index), Math.max(last, index));
  }

  function press(event: KeyboardEvent): void {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") onPick(undefined);
    const isText = /^\S$/u.test(event.key) && !event.ctrlKey && !event.metaKey;
    if ((isText || event.key === "Enter") && picked?.path === path && event.target === event.currentTarget) {
      // A letter begins the comment, and must not reach the shortcuts.
      if (isText) event.stopPropagation();
      else event.preventDefault();
      document.querySelector<HTMLElement>(".quote-bar textarea")?.focus();
    }
    if (step === undefined || event.altKey) return;
    event.preventDefault();
    let index = first < 0 ? resting.current : (step > 0 ? last : first) + step;
    if (shown[index]?.kind === "gap") index += first < 0 ? 1 : step;
    if (!shown[index]) return;
    if (event.shiftKey && first >= 0) pick(Math.min(first, index), Math.max(last, index));
    else pick(index, index);
  }

  function row(index: number | undefined, isBefore = false): ReactNode {
    const line = shown[index ?? -1];
    if (index === undefined || !line) return <div className="line line-none" />;
    const isPicked = (index >= first && index <= last) || (first < 0 && index === shownLine - 1);
    return <Row index={index} line={line} isBefore={isBefore} tokens={colours?.get(line)} picked={isPicked} />;
  }

  function notesOn(...indexes: (number | undefined)[]): ReactNode {
    if (comments.length === 0) return null;
    const anchors = indexes.flatMap((index) => lines[index ?? -1] ?? []).map(anchorOf);
    return comments
      .filter((comment) => comment.path === path && anchors.includes(comment.anchor))
      .map((comment) => <CommentNote key={comment.id} comment={comment} onRemove={() => remove([comment.id])} />);
  }

  const digits = String(shown.at(-1)?.number ?? 0).length;
  return (
    <>
      <div
        ref={box}
        className={isSplit ? "lines lines-split" : "lines"}
        style={{ "--digits": Math.max(2, digits) } as CSSProperties}
        role="group"
        aria-label={`Lines of ${path}. The arrow keys pick lines, and Enter comments on them.`}
        tabIndex={0}
        onClick={tap}
        onKeyDown={press}
      >
        {isSplit
          ? pairLines(shown).map(([left, right], at) => (
              <Fragment key={at}>
                {row(left, true)}
                {shown[left ?? -1]?.kind !== "gap" && row(right)}
                {notesOn(left, right)}
              </Fragment>
            ))
          : shown.map((_, index) => (
              <Fragment key={index}>
                {row(index)}
                {notesOn(index)}
              </Fragment>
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

interface RowProps {
  index: number;
  line: Line;
  /** It is on the side that shows the file as it was. */
  isBefore: boolean;
  tokens: Token[] | undefined;
  picked: boolean;
}

const Row = memo(function Row({ index, line, isBefore, tokens, picked }: RowProps): ReactNode {
  if (line.kind === "gap") return <div className="line-gap clip">⋯ {line.text}</div>;
  return (
    <div className={`line line-${line.kind}${picked ? " line-picked" : ""}`} data-index={index}>
      <span className="line-number">{(isBefore && line.before) || line.number}</span>
      <span className="line-sign">{{ added: "+", removed: "−", context: "" }[line.kind]}</span>
      <code>{tokens ? <Tokens tokens={tokens} /> : line.text}</code>
    </div>
  );
});

function useWidth(element: RefObject<HTMLElement | null>): number {
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const measure = (): void => setWidth(element.current?.clientWidth ?? 0);
    const observer = new ResizeObserver(measure);
    if (element.current) observer.observe(element.current);
    measure();
    return () => observer.disconnect();
  }, [element]);
  return width;
}

function displayed(line: Line): Line {
  const left = line.text.length - LONGEST_LINE;
  const text = left > 0 ? `${line.text.slice(0, LONGEST_LINE)}… (${countOf(left, "more character")})` : line.text;
  return { ...line, text: revealControls(text) };
}
