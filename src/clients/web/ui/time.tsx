import { useEffect, useState } from "react";
import type { ReactNode } from "react";
import { formatAge, formatElapsed } from "../lib/format.ts";

export function Elapsed({ since }: { since: number }): ReactNode {
  return <span style={{ fontVariantNumeric: "tabular-nums" }}>{formatElapsed(useNow(1000) - since)}</span>;
}

export function Age({ at }: { at: number }): ReactNode {
  return formatAge(at, useNow(30_000));
}

export function useNow(everyMs: number): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return now;
}
