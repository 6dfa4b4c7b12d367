import { useEffect, useState } from "react";
import { useLink } from "./hooks.ts";

/** A window can stay open all night with nobody looking at it. */
const IDLE_MS = 60_000;
const INPUTS = ["pointerdown", "pointermove", "keydown", "wheel"];

/** `away`: the page is hidden, or shows old data. `idle`: nobody has touched it for a while. */
export type Attention = "present" | "idle" | "away";

export function useAttention(): Attention {
  const isOnline = useLink((view) => view.status === "online");
  const [attention, setAttention] = useState<Attention>(document.hidden ? "away" : "present");
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    function notice(): void {
      clearTimeout(timer);
      setAttention(document.hidden ? "away" : "present");
      if (!document.hidden) timer = setTimeout(() => setAttention("idle"), IDLE_MS);
    }
    notice();
    const listening = new AbortController();
    for (const type of [...INPUTS, "visibilitychange"])
      document.addEventListener(type, notice, { signal: listening.signal, passive: true, capture: true });
    return () => {
      clearTimeout(timer);
      listening.abort();
    };
  }, []);
  return isOnline ? attention : "away";
}
