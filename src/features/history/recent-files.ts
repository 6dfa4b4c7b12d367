import { watchItself } from "../../agents/conversation/watch.ts";

/** More than anyone has open at once. Each takes a file descriptor on macOS. */
export const MOST_WATCHED = 32;

/** Watches the conversation files that were last written, since an agent may still hold them open. */
export class RecentFiles {
  readonly #changed: (path: string) => void;
  readonly #watched = new Map<string, { modifiedAt: number; watch: ReturnType<typeof watchItself> }>();
  #isClosed = false;

  constructor(changed: (path: string) => void) {
    this.#changed = changed;
  }

  add(path: string, modifiedAt: number): void {
    if (this.#isClosed || (!this.#watched.has(path) && !this.#makeRoom(modifiedAt))) return;
    const watch = this.#watched.get(path)?.watch ?? watchItself(path, () => this.#changed(path));
    this.#watched.set(path, { modifiedAt, watch });
    watch.renew();
  }

  close(): void {
    this.#isClosed = true;
    for (const { watch } of this.#watched.values()) watch.close();
  }

  #makeRoom(modifiedAt: number): boolean {
    if (this.#watched.size < MOST_WATCHED) return true;
    const [path, oldest] = [...this.#watched].reduce((a, b) => (b[1].modifiedAt < a[1].modifiedAt ? b : a));
    if (oldest.modifiedAt >= modifiedAt) return false;
    oldest.watch.close();
    return this.#watched.delete(path);
  }
}
