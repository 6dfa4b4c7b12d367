import { PROTOCOL } from "../../../protocol/events.ts";
import type { Timeline } from "../../../protocol/item.ts";
import type { LiveState } from "../../../protocol/state.ts";
import type { Transport } from "../../api/api.ts";
import type { Link, LinkView } from "../../api/link.ts";
import type { Slot } from "../lib/storage.ts";

interface Saved {
  protocol: number;
  heardAt: number;
  state: LiveState;
  /** Oldest first. */
  replies: [path: string, body: string][];
}

/** The name of the front's storage slot. Each joined machine's slot starts with it. */
export const LAST_KNOWN = "last-known";

/** The agents, the first pages of Home's lists, and single sessions. */
const KEPT_REPLY = /^\/api\/(adapters|sessions\/[^/?]+|sessions(\?(?!(.*&)?(q|cursor)=).*)?)$/;
const MOST_REPLIES = 20;
const MOST_TIMELINES = 5;
const MOST_ITEMS = 30;
/** The most characters for the replies, and again for the timelines. Drafts share the storage, and matter more. */
const ROOM = 250_000;
const SAVE_EVERY_MS = 3000;
/** A daemon that cannot be reached often gives no error, only silence. */
const PATIENCE_MS = 2500;

/** What this device last heard, for a page that is opened while the daemon is out of reach. */
export class LastKnown {
  readonly #slot: Slot;
  readonly #replies: Map<string, string>;
  #saved: Saved | undefined;
  #link: Link | undefined;

  constructor(slot: Slot) {
    this.#slot = slot;
    this.#saved = read(slot);
    this.#replies = new Map(this.#saved?.replies);
  }

  /** Wraps a transport so that it serves saved replies while the link is offline. The banner says their age. */
  around(transport: Transport): Transport {
    return async (...call) => {
      const [method, path] = call;
      if (method !== "GET" || !KEPT_REPLY.test(path)) return transport(...call);
      const body = this.#link?.view.status === "offline" ? this.#replies.get(path) : undefined;
      if (body !== undefined) return { status: 200, body };
      const reply = await transport(...call);
      if (reply.status !== 200) return reply;
      this.#replies.delete(path);
      this.#replies.set(path, reply.body);
      return reply;
    };
  }

  /** Saves what the link hears, and hands it the saved state if it hears nothing. Gives a function that saves now. */
  follow(link: Link, signal: AbortSignal): () => void {
    this.#link = link;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const save = (): void => {
      clearTimeout(timer);
      timer = undefined;
      if (!signal.aborted) this.#save(link.view, link.heardAt);
    };
    const fallBack = (): void => this.#saved && link.fallBackOn(this.#saved.state, this.#saved.heardAt);
    setTimeout(fallBack, PATIENCE_MS);
    link.subscribe(() => {
      if (link.view.status === "offline") fallBack();
      timer ??= setTimeout(save, SAVE_EVERY_MS);
    });
    return save;
  }

  #save(
    { machines, tasks, sessions, requests, messages, timelines, build }: LinkView,
    heardAt: number | undefined,
  ): void {
    // Save only what this page has heard from the daemon, and not the state that it fell back on.
    if (build === undefined || heardAt === undefined) return;
    const older = Object.entries(this.#saved?.state.timelines ?? {}).filter(([id]) => !timelines[id]);
    const ends = [...older, ...Object.entries(timelines)].map(([id, timeline]): [string, Timeline] => [
      id,
      { ...timeline, items: newest(timeline.items, MOST_ITEMS, ROOM / MOST_TIMELINES) },
    ]);
    const state = {
      machines,
      tasks,
      sessions,
      requests,
      messages,
      timelines: Object.fromEntries(ends.slice(-MOST_TIMELINES)),
    };
    this.#saved = { protocol: PROTOCOL, heardAt, state, replies: newest([...this.#replies], MOST_REPLIES, ROOM) };
    const text = JSON.stringify(this.#saved);
    // A request is never cut, and one may hold a huge diff.
    this.#slot.write(text.length <= ROOM * 3 ? text : null);
  }
}

/** The end of a list, within a count and a size. */
function newest<T>(list: readonly T[], count: number, room: number): T[] {
  const end = list.slice(-count);
  let used = 0;
  return end.slice(end.findLastIndex((entry) => (used += JSON.stringify(entry).length) > room) + 1);
}

function read(slot: Slot): Saved | undefined {
  try {
    const saved = JSON.parse(slot.read() ?? "null") as Saved | null;
    return saved?.protocol === PROTOCOL ? saved : undefined;
  } catch {
    return undefined;
  }
}
