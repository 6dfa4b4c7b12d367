import { readText } from "../../platform/files.ts";
import { findHome } from "../../platform/home.ts";
import { isAlive } from "../../platform/processes.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { LinkView } from "../api/link.ts";
import { localLink } from "../api/local.ts";
import type { Machine } from "./joined.ts";
import { note } from "./output.ts";

/** A restart of the daemon is waited out. */
const ABSENT_SECONDS = 60;
const TELL_SECONDS = 3;

/** Follows the daemon's state until `read` gives something, or `signal` fires. It is called again after every change. */
export async function waitUntil<T>(
  read: (view: LinkView) => Promise<T | undefined> | T | undefined,
  signal?: AbortSignal,
  machine?: Machine,
): Promise<T> {
  const home = findHome();
  const link = await localLink(home, undefined, machine?.id);
  // Beats are counted, not time, and only while there is no daemon: either of us may be suspended for hours.
  let absentSeconds = 0;
  let wake = (): void => undefined;
  const beat = setInterval(() => {
    const pid = link.view.status === "online" ? process.pid : Number(readText(home.pid));
    const isThere = machine ? link.view.status === "online" : pid > 0 && isAlive(pid);
    absentSeconds = isThere ? 0 : absentSeconds + 1;
    if (machine && absentSeconds === TELL_SECONDS) note(`${machine.name} cannot be reached. Waiting for it.`);
    wake();
  }, 1000);
  link.subscribe(() => wake());
  signal?.addEventListener("abort", () => wake());
  try {
    for (;;) {
      const { view } = link;
      signal?.throwIfAborted();
      if (view.status === "unauthorized" || view.status === "outdated")
        throw new CodeTapError("offline", "CodeTap no longer takes this client. Run the command again.");
      if (machine && absentSeconds > ABSENT_SECONDS)
        throw new CodeTapError(
          "offline",
          `${machine.name} is still away. It has the message, so do not send it again.`,
        );
      if (absentSeconds > ABSENT_SECONDS)
        throw new CodeTapError("offline", "CodeTap has stopped. The agent goes on; start CodeTap with `codetap`.");
      const result = view.status === "online" ? await Promise.resolve(read(view)).catch(ignoreOffline) : undefined;
      if (result !== undefined) return result;
      if (link.view === view && !signal?.aborted) await new Promise<void>((resolve) => (wake = resolve));
    }
  } finally {
    clearInterval(beat);
    link.close();
  }
}

function ignoreOffline(error: unknown): undefined {
  if (error instanceof CodeTapError && error.code === "offline") return undefined;
  throw error;
}
