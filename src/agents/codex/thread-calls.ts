import type { ToolItem } from "../../protocol/item.ts";
import type { Rpc } from "./rpc.ts";
import { runningCommands } from "./threads.ts";
import { liveCodexTool } from "./tools.ts";

/** The tool calls of a thread that have not ended. Codex saves a call only at its end, so the chat gets their rows from here. */
export class ThreadCalls {
  readonly #rpc: Pick<Rpc, "call">;
  readonly #threadId: string;
  readonly #show: (tool: ToolItem) => void;
  readonly #own = new Map<string, ToolItem>();
  /** These have no rows. They are kept for the approvals that name them. */
  readonly #ofSubagents = new Map<string, ToolItem>();
  /** The newest turn, and the ids of the calls that it has begun. */
  #turn: { id?: string; calls: Set<string> } = { calls: new Set() };

  constructor(rpc: Pick<Rpc, "call">, threadId: string, show: (tool: ToolItem) => void) {
    this.#rpc = rpc;
    this.#threadId = threadId;
    this.#show = show;
  }

  find(itemId: string): ToolItem | undefined {
    return this.#own.get(itemId) ?? this.#ofSubagents.get(itemId);
  }

  /** Call it for the newest turn, whether its start was heard or a join has found it. */
  enterTurn(id: string | undefined): void {
    if (id !== this.#turn.id) this.#turn = { id, calls: new Set() };
  }

  /** Takes an item of the newest turn that has just started or ended. */
  note(item: unknown): void {
    const tool = keepIfRunning(this.#own, item);
    if (tool?.status === "running") this.#turn.calls.add(tool.id);
    if (tool) this.#show(tool);
  }

  noteOfSubagent(item: unknown): void {
    keepIfRunning(this.#ofSubagents, item);
  }

  /** Shows what runs when the thread is joined: the calls among the running turn's `items`, and the commands of earlier turns. */
  async catchUp(items: unknown[]): Promise<void> {
    for (const item of items) if (liveCodexTool(item)?.status === "running") this.note(item);
    for (const { itemId: id, command } of await runningCommands(this.#rpc, this.#threadId)) {
      const item = { type: "commandExecution", id, command, status: "inProgress" };
      const tool = !this.#own.has(id) && keepIfRunning(this.#own, item);
      if (tool) this.#show(tool);
    }
  }

  /** Codex leaves commands running after an interrupt. This ends those of the turn, and not a server from an earlier one. */
  async stopWith(interrupt: () => Promise<void>): Promise<void> {
    const { calls } = this.#turn;
    await interrupt();
    for (const { itemId, processId } of await runningCommands(this.#rpc, this.#threadId)) {
      if (!calls.has(itemId)) continue;
      // If this fails, the command's row goes on saying that it runs.
      await this.#rpc
        .call("thread/backgroundTerminals/terminate", { threadId: this.#threadId, processId })
        .catch(() => undefined);
    }
  }

  /** An interrupt leaves calls open. They count as cancelled, unless the command still runs or waits for an answer. */
  async endTurn(isAsking: (itemId: string) => boolean): Promise<void> {
    const open = [...this.#own.values()];
    if (open.length === 0) return;
    const running = (await runningCommands(this.#rpc, this.#threadId)).map(({ itemId }) => itemId);
    for (const tool of open) {
      if (running.includes(tool.id) || isAsking(tool.id) || !this.#own.delete(tool.id)) continue;
      this.#show({ ...tool, status: "cancelled" });
    }
  }
}

function keepIfRunning(calls: Map<string, ToolItem>, item: unknown): ToolItem | undefined {
  const tool = liveCodexTool(item);
  if (tool?.status === "running") calls.set(tool.id, tool);
  else if (tool) calls.delete(tool.id);
  return tool;
}
