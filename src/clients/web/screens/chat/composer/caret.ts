import { useLayoutEffect, useRef, useState } from "react";
import type { RefObject } from "react";

interface Caret {
  box: RefObject<HTMLTextAreaElement | null>;
  caret: number;
  /** Call when the user may have moved it. */
  trackCaret: () => void;
  /** Takes effect once the box shows the new draft. */
  moveCaret: (at: number, focus: boolean) => void;
}

/** Where the user is in the draft. It starts at the end, below any quoted lines. */
export function useCaret(draft: string): Caret {
  const box = useRef<HTMLTextAreaElement>(null);
  const [caret, setCaret] = useState(draft.length);
  const [move, setMove] = useState({ at: draft.length, focus: false });

  useLayoutEffect(() => {
    const element = box.current;
    if (!element?.value) return;
    if (move.focus) element.focus();
    element.setSelectionRange(move.at, move.at);
    if (move.at === element.value.length) element.scrollTop = element.scrollHeight;
    setCaret(move.at);
  }, [move]);

  return {
    box,
    caret,
    trackCaret: () => setCaret(box.current?.selectionStart ?? 0),
    moveCaret: (at, focus) => setMove({ at, focus }),
  };
}
