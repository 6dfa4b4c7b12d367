import { useEffect, useMemo, useState } from "react";
import type { ReactNode } from "react";
import type { Highlighter, Syntax, Token } from "./highlight-engine.ts";

export type { Syntax, Token };

let engine: typeof import("./highlight-engine.ts") | undefined;

/**
 * The tokens of each of `text.split("\n")`. They have no colour until the language has loaded, and stay so where it is
 * unknown or the text is too large.
 */
export function useHighlightedLines(text: string, syntax: Syntax): Token[][] {
  const highlighter = useHighlighter(syntax);
  return useMemo(() => highlighter?.(text) ?? text.split("\n").map((line) => [{ text: line }]), [highlighter, text]);
}

/** For several texts of one language, such as the two sides of each hunk. Undefined while there is none. */
export function useHighlighter({ language, file }: Syntax): Highlighter | undefined {
  const [, setLoaded] = useState<unknown>();
  const highlighter = engine?.loadedHighlighter({ language, file });
  useEffect(() => {
    if (highlighter || (!language && !file)) return;
    import("./highlight-engine.ts")
      .then((module) => (engine = module).loadHighlighter({ language, file }))
      // Offline, the text stays plain.
      .then(
        (loaded) => setLoaded(() => loaded),
        () => undefined,
      );
  }, [highlighter, language, file]);
  return highlighter;
}

/** One line. */
export function Tokens({ tokens }: { tokens: readonly Token[] }): ReactNode {
  return tokens.map(({ text, tone }, index) =>
    tone ? (
      <span key={index} className={`syntax-${tone}`}>
        {text}
      </span>
    ) : (
      text
    ),
  );
}

/** A whole text, for inside a `pre`. */
export function Highlighted({ text, ...syntax }: Syntax & { text: string }): ReactNode {
  const lines = useHighlightedLines(text, syntax);
  return <Tokens tokens={lines.flatMap((line, index) => (index === 0 ? line : [{ text: "\n" }, ...line]))} />;
}
