import { Readable } from "node:stream";
import type { Home } from "../../platform/home.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Change, HistoryChange, LimitsChange, ServerFrame, Snapshot } from "../../protocol/events.ts";
import { localApi, localLink } from "../api/local.ts";

export type DaemonEvent = Snapshot | Change | HistoryChange | LimitsChange;

export interface EventOptions {
  /** The sessions whose items are wanted too. Each begins with a `timeline`. */
  watch?: string[];
  /** Ends the iteration. */
  signal?: AbortSignal;
}

export async function* followEvents(home: Home, { watch = [], signal }: EventOptions): AsyncGenerator<DaemonEvent> {
  const watched = await Promise.all(watch.map(async (id) => (await localApi(home).session(id)).sessionId));
  const frames = new Readable({ objectMode: true, read: () => undefined });
  const link = await localLink(home, (text) => frames.push(JSON.parse(text)));
  const end = (): void => {
    link.close();
    frames.push(null);
  };
  for (const id of watched) link.watch(id);
  link.subscribe(() => {
    if (link.view.status !== "unauthorized" && link.view.status !== "outdated") return;
    frames.destroy(new CodeTapError("offline", "CodeTap no longer takes this client. Start the program again."));
  });
  if (signal?.aborted) end();
  signal?.addEventListener("abort", end);
  try {
    // A new connection hears the items of all sessions, until the daemon has our list.
    const begun = new Set<string>();
    for await (const frame of frames as AsyncIterable<ServerFrame>) {
      if (frame.type === "heartbeat" || frame.type === "terminal" || frame.type === "machines") continue;
      if (frame.type === "snapshot") begun.clear();
      if (frame.type === "timeline" && watched.includes(frame.sessionId)) begun.add(frame.sessionId);
      const isOfItems = frame.type === "timeline" || frame.type.startsWith("item.");
      if (!isOfItems || ("sessionId" in frame && begun.has(frame.sessionId))) yield frame;
    }
  } finally {
    signal?.removeEventListener("abort", end);
    link.close();
  }
}
