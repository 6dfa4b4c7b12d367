// Guards buttons that move by themselves, such as those of a request. double-tap.ts guards those that a tap moves.
import { useCallback, useEffect, useLayoutEffect, useRef, useState } from "react";
import type { RefObject } from "react";
import { GUARD_MS } from "./double-tap.ts";

/**
 * True for a moment after the element appears or the layout moves it, when a tap on it was probably meant for what
 * stood there before. Scrolling is not a move.
 */
export function useTapGuard(element: RefObject<HTMLElement | null>): boolean {
  const [moves, setMoves] = useState(0);
  const place = useRef<string>(undefined);

  const check = useCallback(() => {
    const now = element.current ? placeOf(element.current) : undefined;
    if (now === place.current) return;
    place.current = now;
    setMoves((count) => count + 1);
  }, [element]);

  useLayoutEffect(check);

  // A neighbour can grow or shrink without this component rendering.
  useEffect(() => {
    const observer = new ResizeObserver(check);
    for (let node = element.current; node; node = node.parentElement) {
      for (const sibling of node.parentElement?.children ?? []) observer.observe(sibling);
    }
    return () => observer.disconnect();
  }, [element, check]);

  return useJustChanged(moves);
}

/** True at first, and after each change of the value, for as long as a double tap takes. */
export function useJustChanged(value: string | number): boolean {
  const [settled, setSettled] = useState<string | number>();
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), GUARD_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return settled !== value;
}

function placeOf(element: HTMLElement): string {
  let left = 0;
  let top = 0;
  for (let node: Element | null = element; node instanceof HTMLElement; node = node.offsetParent) {
    left += node.offsetLeft;
    top += node.offsetTop;
  }
  return `${left},${top}`;
}
