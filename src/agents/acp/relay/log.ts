import fs from "node:fs";
import { type Entry, type Happening, toLine } from "./wire.ts";

/**
 * All that has happened since the daemon last said what to keep, which is about one turn. The file is for a daemon that
 * comes after the relay has gone.
 */
export class RelayLog {
  readonly #path: string;
  #entries: Entry[] = [];
  #count = 0;
  /** After a write has failed, as on a full disk. */
  #isBehind = false;

  constructor(path: string) {
    this.#path = path;
  }

  add(happening: Happening): Entry {
    const entry = { ...happening, n: ++this.#count, at: Date.now() };
    this.#entries.push(entry);
    // Writing it all again is too slow for each word of a reply.
    if (this.#isBehind && entry.type !== "update") this.#rewrite();
    else if (!this.#isBehind) this.#write(() => fs.appendFileSync(this.#path, toLine(entry), { mode: 0o600 }));
    return entry;
  }

  after(n: number): Entry[] {
    return this.#entries.filter((entry) => entry.n > n);
  }

  keep(upTo: number, memory: unknown): void {
    this.#entries = [{ type: "kept", memory, n: upTo, at: Date.now() }, ...this.after(upTo)];
    this.#rewrite();
  }

  #rewrite(): void {
    this.#write(() => {
      fs.writeFileSync(`${this.#path}.new`, this.#entries.map(toLine).join(""), { mode: 0o600 });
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
