import { existsSync, type Stats, statSync } from "node:fs";
import type { Timeline } from "../../protocol/item.ts";
import type {
  ConversationChange,
  ConversationFacts,
  ConversationFormat,
  FilePart,
  FollowedConversation,
  OpenCall,
  TurnEnd,
} from "./format.ts";
import { Source } from "./source.ts";
import { watchFile } from "./watch.ts";
import { loadWindow, Window } from "./window.ts";

const TAIL_ITEMS = 100;
/** Following reads without a pause, so it reads at most this far back. Paging, which pauses, reads the rest. */
const ENOUGH_BYTES = 8 * 1024 * 1024;
/** After this much growth the tail is read afresh, which bounds memory. */
const REFRESH_BYTES = 8 * 1024 * 1024;
/** More than this at once is not replayed item by item. */
const MAX_APPEND_BYTES = 32 * 1024 * 1024;

/** Reads the end of a conversation now, then reports what is appended. The file need not exist yet. */
export function followConversation(
  format: ConversationFormat,
  path: string,
  onChange: (change: ConversationChange) => void,
): FollowedConversation {
  return new Follower(format, path, onChange);
}

class Follower implements FollowedConversation {
  readonly #format: ConversationFormat;
  readonly #path: string;
  readonly #onChange: (change: ConversationChange) => void;
  readonly #unwatch: () => void;
  readonly #changes: ConversationChange[] = [];
  #window: Window;
  #loadedAt = 0;
  #earlier: FilePart[] = [];
  /** The file as last read, and its last bytes, which change when it is rewritten in place. */
  #seen: { stats: Stats; size: number; fingerprint: Buffer } | undefined;
  /** The stretch of the file that was rewound at its end, and how many items that has at most. */
  #dropped: { from: number; upTo: number; count: number } | undefined;
  #reading = false;
  #closed = false;

  constructor(format: ConversationFormat, path: string, onChange: (change: ConversationChange) => void) {
    this.#format = format;
    this.#path = path;
    this.#onChange = onChange;
    this.#window = new Window(format, 0);
    this.#adopt(this.#window);
    // Watch before reading, so that no write falls between the two.
    this.#unwatch = watchFile(path, () => this.catchUp());
    try {
      this.#withSource((source) => {
        this.#adopt(this.#load(source, TAIL_ITEMS, source.size));
        this.#remember(source);
      });
    } catch (error) {
      this.close();
      throw error;
    }
  }

  get facts(): ConversationFacts {
    return this.#window.transcript.facts;
  }

  get turnEnds(): readonly TurnEnd[] {
    return this.#window.transcript.turnEnds;
  }

  catchUp(): void {
    // Called from `onChange`, it leaves the work to the loop below, so that changes stay in order.
    if (this.#reading) return;
    this.#reading = true;
    try {
      this.#report();
      let readable = true;
      while (readable && !this.#closed && this.#hasChanged()) {
        readable = this.#withSource((source) => this.#readChanges(source));
      }
    } finally {
      this.#reading = false;
    }
  }

  newestPage(limit: number): Timeline {
    let window = this.#window;
    if (!window.holds(limit)) this.#withSource((source) => (window = this.#load(source, limit, window.lines.position)));
    return window.page(limit);
  }

  openCalls(): OpenCall[] {
    return this.#window.transcript.openCalls();
  }

  dropFrom(itemId: string): void {
    const { transcript, lines } = this.#window;
    const index = transcript.entries.findIndex(({ item }) => item.id === itemId);
    const from = transcript.entries[index]?.offset;
    if (from === undefined) return;
    const count = transcript.entries.length - index + (this.#dropped?.count ?? 0);
    this.#dropped = { from, upTo: lines.position, count };
    transcript.rewindTo(from);
    this.catchUp();
  }

  close(): void {
    this.#closed = true;
    this.#unwatch();
  }

  #hasChanged(): boolean {
    const seen = this.#seen?.stats;
    try {
      const now = statSync(this.#path, { throwIfNoEntry: false });
      return now !== undefined && (now.ino !== seen?.ino || now.size !== seen.size || now.mtimeMs !== seen.mtimeMs);
    } catch {
      return false;
    }
  }

  /** False when the file cannot be read just now. What was read stays, and the next check tries again. */
  #withSource(use: (source: Source) => void): boolean {
    let source: Source | undefined;
    try {
      source = Source.open(this.#path, (path) => {
        // The first line names the earlier files. So they are known once a record has been read, unless one of them has
        // moved.
        const settled = this.#window.transcript.offset > 0 && this.#earlier.every((part) => existsSync(part.path));
        if (!settled) this.#earlier = this.#format.earlierParts?.(path) ?? [];
        return this.#earlier;
      });
    } catch {
      return false;
    }
    if (!source) return false;
    try {
      use(source);
      return true;
    } catch (error) {
      if (error instanceof Error && "syscall" in error && error.syscall === "read") return false;
      throw error;
    } finally {
      source.close();
    }
  }

  #readChanges(source: Source): void {
    if (this.#isAppend(source)) {
      this.#readAppended(source);
    } else {
      this.#dropped = undefined;
      this.#adopt(this.#load(source, TAIL_ITEMS, source.size));
      this.#changes.push({ type: "reset" }, { type: "facts", facts: this.facts });
    }
    this.#remember(source);
    this.#report();
  }

  #isAppend(source: Source): boolean {
    if (this.#format.isDocument?.(this.#path)) return false;
    if (this.#earlier.length > 0 && this.#window.transcript.offset === 0) return false;
    const seen = this.#seen;
    if (source.size - (seen?.size ?? 0) > MAX_APPEND_BYTES) return false;
    return !seen || (seen.stats.ino === source.stats.ino && seen.fingerprint.equals(source.fingerprint(seen.size)));
  }

  #readAppended(source: Source): void {
    const window = this.#window;
    for (const line of window.lines.read(source, source.size)) {
      if (!line) continue;
      window.apply(line);
      // After a rewind the window may be too short, and may have dropped a call that is still open.
      if (this.#changes.some((change) => change.type === "reset") && !window.holds(TAIL_ITEMS)) {
        this.#adopt(this.#load(source, TAIL_ITEMS, window.lines.position));
      }
      this.#report();
      if (this.#closed) return;
      if (this.#window !== window) return this.#readAppended(source);
    }
    if (source.size - this.#loadedAt > REFRESH_BYTES) this.#adopt(this.#load(source, TAIL_ITEMS, source.size));
  }

  #load(source: Source, limit: number, end: number): Window {
    const loading = loadWindow(this.#format, source, {
      limit: limit + (this.#dropped?.count ?? 0),
      end,
      enoughBytes: limit > TAIL_ITEMS ? Infinity : ENOUGH_BYTES,
    });
    let step = loading.next();
    while (!step.done) step = loading.next();
    const { transcript } = step.value;
    // Once the conversation goes on, the file itself shows the rewind.
    if (this.#dropped && (transcript.entries.at(-1)?.offset ?? 0) < this.#dropped.upTo)
      transcript.rewindTo(this.#dropped.from);
    return step.value;
  }

  #adopt(window: Window): void {
    const { transcript } = window;
    const learnt = transcript.facts;
    if (!transcript.fromStart) transcript.facts = this.facts;
    transcript.learn(learnt);
    transcript.onChange = (change) => this.#changes.push(change);
    this.#window = window;
    this.#loadedAt = window.lines.position;
  }

  #remember(source: Source): void {
    this.#seen = { stats: source.stats, size: source.size, fingerprint: source.fingerprint(source.size) };
  }

  #report(): void {
    for (let change = this.#changes.shift(); change && !this.#closed; change = this.#changes.shift()) {
      this.#onChange(change);
    }
  }
}
