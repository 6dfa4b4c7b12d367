import { useEffect, useEffectEvent, useMemo, useState } from "react";
import { flushSync } from "react-dom";
import { navigate, useQueryString, useRoute } from "../../lib/router.ts";
import { formatFilter, parseFilter } from "./filter.ts";
import type { Filter } from "./filter.ts";

const TYPING_PAUSE_MS = 200;

export interface Search {
  readonly text: string;
  readonly setText: (text: string) => void;
  /** Its `q` is the text, once typing has paused. */
  readonly filter: Filter;
  readonly narrow: (change: Filter) => void;
}

/**
 * The search is kept in Home's address, so that Back returns to the results. Beside another screen it is local state.
 */
export function useSearch(): Search {
  const atHome = useRoute().screen === "home";
  const address = useQueryString();
  const [own, setOwn] = useState("");
  if (atHome && own !== address) setOwn(address);
  const queryString = atHome ? address : own;
  const filter = useMemo(() => parseFilter(queryString), [queryString]);

  const q = filter.q ?? "";
  const [text, setText] = useState(q);
  const [lastQ, setLastQ] = useState(q);
  // Back and Forward change the words without any typing.
  if (q !== lastQ) {
    setLastQ(q);
    setText(q);
  }

  function go(change: Filter, replace: boolean): void {
    const next = formatFilter({ ...filter, ...change });
    if (atHome) navigate(`/${next}`, { replace });
    else setOwn(next);
  }

  const searchFor = useEffectEvent((words: string) => {
    if (words === q) return;
    flushSync(() => {
      setLastQ(words);
      go({ q: words }, true);
    });
  });
  useEffect(() => {
    const timer = setTimeout(() => searchFor(text.trim()), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);

  return { text, setText, filter, narrow: (change) => go(change, false) };
}
