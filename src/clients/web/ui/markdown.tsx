import { createContext, useDeferredValue, useEffect } from "react";
import type { ReactNode } from "react";
import { createStore, useStore } from "../lib/store.ts";
import { Boundary } from "./boundary.tsx";

/** The session whose files and servers the text may name. */
export const ReplyScope = createContext<string | undefined>(undefined);

interface Props {
  text: string;
  /** More is coming, so marks may still be open. */
  streaming?: boolean;
}

// Not `React.lazy`, which would flash the raw text even after a preload.
const renderer = createStore<typeof import("./markdown-renderer.tsx") | null>(null);

export function preloadMarkdown(): void {
  if (renderer.get()) return;
  import("./markdown-renderer.tsx").then(renderer.set, () => undefined);
}

/** Plain text until the renderer has loaded. */
export function Markdown({ text, streaming }: Props): ReactNode {
  const loaded = useStore(renderer);
  const deferred = useDeferredValue(text);
  useEffect(preloadMarkdown, []);

  const plain = <div className="verbatim">{text}</div>;
  if (!loaded) return plain;
  return (
    <Boundary fallback={plain}>
      <loaded.MarkdownRenderer text={deferred} streaming={streaming} />
    </Boundary>
  );
}
