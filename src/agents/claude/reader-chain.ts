import type { Transcript } from "../conversation/transcript.ts";

/**
 * Finds rewinds. The file has no record for one: the next prompt just names a parent from before the abandoned
 * prompts. The chain also forks for hooks and parallel tools, so only a fork that skips a prompt counts.
 */
export class Chain {
  readonly #transcript: Transcript;
  /** For each record, the offset up to which the conversation is kept if a later prompt names that record as its parent. */
  readonly #places = new Map<string, number>();
  readonly #prompts: number[] = [];

  constructor(transcript: Transcript) {
    this.#transcript = transcript;
  }

  has(uuid: string): boolean {
    return this.#places.has(uuid);
  }

  addMessage(uuid: string): void {
    this.#places.set(uuid, this.#transcript.offset);
  }

  /** Bookkeeping stands where its parent does, since it can be the first record after a rewind. */
  addBookkeeping(uuid: string, parent: string | undefined): void {
    const place = parent === undefined ? this.#transcript.offset : this.#places.get(parent);
    if (place !== undefined) this.#places.set(uuid, place);
  }

  addPrompt(): void {
    this.#prompts.push(this.#transcript.offset);
  }

  continueFrom(parent: string): void {
    const place = this.#places.get(parent);
    if (place === undefined) this.#transcript.needEarlier();
    else this.#abandon(this.#prompts.findLastIndex((offset) => offset <= place) + 1);
  }

  startOver(): void {
    this.#transcript.needEarlier();
    this.#abandon(0);
  }

  #abandon(firstPrompt: number): void {
    const [offset] = this.#prompts.splice(firstPrompt);
    if (offset !== undefined) this.#transcript.rewindTo(offset);
  }
}
