import { useEffect, useRef } from "react";
import type { Api } from "../../../api/api.ts";

/** The daemon keeps what it has prepared for 30 seconds. */
const AGAIN_MS = 15_000;

/** Has the daemon load the shell's profile for `cwd` now, and again for as long as `typed` keeps changing. */
export function usePreparedStart(api: Api, cwd: string | undefined, typed: string): void {
  const last = useRef<{ api: Api; cwd: string; at: number }>(undefined);
  useEffect(() => {
    const asked = last.current;
    if (!cwd || (asked?.api === api && asked.cwd === cwd && Date.now() - asked.at < AGAIN_MS)) return;
    last.current = { api, cwd, at: Date.now() };
    // Without it a start only takes longer, and the start reports any fault itself.
    api.prepareStart(cwd).catch(() => undefined);
  }, [api, cwd, typed]);
}
