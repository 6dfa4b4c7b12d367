import fs from "node:fs";
import { type Entry, type Happening, toLine } from "./wire.ts";

/** The file is rewritten once replaced entries take more than this, and also more than half of it. */
const SPARE_BYTES = 1024 * 1024;
const WHOLE_STATES = ["usage_update", "available_commands_update", "session_info_update"];

/**
 * All that has happened since the daemon last said what to keep, which is about one turn. The file is for a daemon that
 * comes after the relay has gone.
 */
export class RelayLog {
  readonly #path: string;
  #entries: Entry[] = [];
  #count = 0;
  /**
   * The newest entry on each topic, since the last entry that had no topic. A topic's first entry is never replaced, so
   * it is left out.
   */
  readonly #replaceable = new Map<string, { entry: Entry; bytes: number } | undefined>();
  #bytes = { inFile: 0, replaced: 0 };
  /** The file lacks entries, because a write has failed, as on a full disk. */
  #isBehind = false;

  constructor(path: string) {
    this.#path = path;
  }

  add(happening: Happening): Entry {
    const entry = { ...happening, n: ++this.#count, at: Date.now() };
    this.#entries.push(entry);
    const line = toLine(entry);
    this.#replaceOlder(entry, line.length);
    this.#bytes.inFile += line.length;
    const { inFile, replaced } = this.#bytes;
    // Writing it all again is too slow for each word of a reply.
    if (this.#isBehind ? entry.type !== "update" : replaced > Math.max(SPARE_BYTES, inFile / 2)) this.#rewrite();
    else if (!this.#isBehind) this.#write(() => fs.appendFileSync(this.#path, line, { mode: 0o600 }));
    return entry;
  }

  after(n: number): Entry[] {
    return this.#entries.filter((entry) => entry.n > n);
  }

  keep(upTo: number, memory: unknown): void {
    this.#entries = [{ type: "kept", memory, n: upTo, at: Date.now() }, ...this.after(upTo)];
    this.#replaceable.clear();
    this.#rewrite();
  }

  /** A running call sends all its output so far again and again. The first update stays, since an item may have its number. */
  #replaceOlder(entry: Entry, bytes: number): void {
    const topic = topicOf(entry);
    if (topic === undefined) return this.#replaceable.clear();
    const older = this.#replaceable.get(topic);
    this.#replaceable.set(topic, this.#replaceable.has(topic) ? { entry, bytes } : undefined);
    if (!older) return;
    this.#entries.splice(this.#entries.lastIndexOf(older.entry), 1);
    this.#bytes.replaced += older.bytes;
  }

  #rewrite(): void {
    this.#write(() => {
      const text = this.#entries.map(toLine).join("");
      this.#bytes = { inFile: text.length, replaced: 0 };
      fs.writeFileSync(`${this.#path}.new`, text, { mode: 0o600 });
      fs.renameSync(`${this.#path}.new`, this.#path);
    });
  }

  #write(write: () => void): void {
    try {
      write();
      this.#isBehind = false;
    } catch {
      this.#isBehind = true;
    }
  }
}

/** Entries with the same topic replace each other, as long as no entry without a topic lies between them. */
function topicOf(entry: Entry): string | undefined {
  // An idle agent may send one of these every few seconds, for weeks.
  if (entry.type === "extension") return entry.method;
  if (entry.type !== "update") return undefined;
  const { sessionId, update } = entry;
  const fields = Object.entries(update).flatMap(([name, value]) => (value === null ? [] : name));
  if (update.sessionUpdate === "tool_call_update")
    return JSON.stringify([sessionId, update.toolCallId, update.status, fields]);
  return WHOLE_STATES.includes(update.sessionUpdate)
    ? JSON.stringify([sessionId, update.sessionUpdate, fields])
    : undefined;
}
