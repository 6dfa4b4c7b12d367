import type { Rpc } from "./rpc.ts";
import { joinThread, loadedThreads, readThread } from "./threads.ts";

/** The threads of a thread's subagents, at any depth. */
export class Subagents {
  readonly #rpc: Rpc;
  readonly #rootId: string;
  readonly #isWorking = new Map<string, boolean>();

  constructor(rpc: Rpc, rootId: string) {
    this.#rpc = rpc;
    this.#rootId = rootId;
  }

  get ids(): string[] {
    return [...this.#isWorking.keys()];
  }

  get areWorking(): boolean {
    return [...this.#isWorking.values()].includes(true);
  }

  has(threadId: string): boolean {
    return this.#isWorking.has(threadId);
  }

  setWorking(threadId: string, isWorking: boolean): void {
    this.#isWorking.set(threadId, isWorking);
  }

  /** Adds the thread if its parent is the root or one of these. Returns whether it is a subagent of the root. */
  adopt(thread: { id: string; parentThreadId?: string | null; status?: { type: string } } | undefined): boolean {
    const parent = thread?.parentThreadId;
    if (!thread || !parent || (parent !== this.#rootId && !this.has(parent))) return false;
    if (!this.has(thread.id)) this.setWorking(thread.id, thread.status?.type === "active");
    return true;
  }

  /** Subagents that began before we came send us nothing until we join them too. `found` gets each item of their newest turns. */
  async joinAll(found: (item: unknown) => void): Promise<void> {
    const loaded = await loadedThreads(this.#rpc);
    // Ids rise with the time, so a parent sorts before its children.
    for (const id of loaded.filter((one) => one > this.#rootId).toSorted()) {
      if (!this.adopt(await readThread(this.#rpc, id).catch(() => undefined))) continue;
      const joined = await joinThread(this.#rpc, id).catch(() => undefined);
      for (const item of joined?.initialTurnsPage?.data[0]?.items ?? []) found(item);
    }
  }
}
