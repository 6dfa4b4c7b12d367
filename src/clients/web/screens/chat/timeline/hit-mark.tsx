import { useLayoutEffect, useRef } from "react";
import type { ReactNode } from "react";
import type { HitAddress } from "../../../lib/routes.ts";
import type { Follower } from "./follower.ts";

const MOST_MARKS = 200;

interface Props {
  hit: HitAddress;
  follower: Follower;
  children: ReactNode;
}

/** Frames the item that a search found, marks the words in it, and brings the first of them into view. */
export function HitMark({ hit, follower, children }: Props): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = frame.current;
    if (!element) return undefined;
    // A highlight leaves React's elements alone. A browser without it still shows the frame.
    const highlights = "highlights" in CSS ? CSS.highlights : undefined;
    let ranges: Range[] = [];
    const mark = (): void => {
      ranges = findWords(element, hit.words);
      highlights?.set("hit", new Highlight(...ranges));
    };
    mark();
    // Markdown and colours come later than the text.
    const observer = new MutationObserver(mark);
    observer.observe(element, { childList: true, subtree: true, characterData: true });
    // Wait a moment: when the list first appears, its scroller is not attached yet.
    queueMicrotask(() => follower.seek(() => (ranges[0] ?? element).getBoundingClientRect()));
    return () => {
      observer.disconnect();
      highlights?.delete("hit");
    };
  }, [hit, follower]);

  return (
    <div ref={frame} className="hit" role="group" aria-label="Search match">
      {children}
    </div>
  );
}

function findWords(root: Element, words: readonly string[]): Range[] {
  if (words.length === 0) return [];
  const pattern = new RegExp(words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|"), "giu");
  const ranges: Range[] = [];
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    if (node.parentElement?.closest("button")) continue;
    for (const { index, 0: found } of (node.nodeValue ?? "").matchAll(pattern)) {
      const range = new Range();
      range.setStart(node, index);
      range.setEnd(node, index + found.length);
      if (ranges.push(range) === MOST_MARKS) return ranges;
    }
  }
  return ranges;
}
