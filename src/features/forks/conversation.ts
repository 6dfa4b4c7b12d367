import fs from "node:fs";
import { type Cut, type Cuts, readCuts, readLines } from "../../agents/conversation/cuts.ts";
import type { ConversationFile } from "../../agents/conversation/format.ts";
import { historyOf } from "../../agents/conversation/journal.ts";
import { Source } from "../../agents/conversation/source.ts";
import type { With } from "../../agents/facets.ts";
import type { ForkedConversation, ForkTarget } from "../../agents/shared/fork.ts";
import type { SessionRecord } from "../../core/api.ts";
import { CodeTapError } from "../../protocol/errors.ts";

const NOTHING: Cuts = { all: [], shown: new Set(), whole: { end: Infinity, previous: 0, hasPast: false } };

/** A conversation as it was when it was opened, whatever its agent adds or a trim rewrites meanwhile. Close it after use. */
export class OpenConversation {
  readonly file: ConversationFile | undefined;
  readonly #adapter: With<"fork">;
  readonly #record: SessionRecord;
  readonly #source: Source | undefined;

  constructor(adapter: With<"fork">, record: SessionRecord) {
    const { conversationPath: path, hasTurns, lastTurn } = record;
    const format = historyOf(adapter).files?.format;
    this.#adapter = adapter;
    this.#record = record;
    this.file = path && format ? { path, format } : undefined;
    this.#source = this.file && Source.open(this.file.path, this.file.format.earlierParts);
    // An agent may not have begun its file yet in its first turn.
    if (!this.#source && hasTurns && lastTurn?.outcome !== "running")
      throw new CodeTapError(
        "not_found",
        `${adapter.displayName}'s file of that conversation is gone, so it cannot be forked. Begin a new one.`,
      );
  }

  async cuts(): Promise<Cuts> {
    return this.file && this.#source ? readCuts(this.file.format, this.#source) : NOTHING;
  }

  /** Undefined if nothing comes before the cut that the agent would go on with. */
  async fork(cut: Cut, target: ForkTarget): Promise<ForkedConversation | undefined> {
    const [{ conversationId: id, cwd }, file, source] = [this.#record, this.file, this.#source];
    if (!cut.hasPast || !file || !source) return undefined;
    const original = { id: id ?? "", path: file.path, cwd, cut, lines: () => readLines(file.format, source) };
    const forked = await this.#adapter.fork(original, target);
    return this.#adapter.history?.isForgotten?.(forked.path) ? deleteConversation(forked) : forked;
  }

  close(): void {
    this.#source?.close();
  }
}

export function deleteConversation({ path, companions, discard }: ForkedConversation): undefined {
  discard?.().catch(() => undefined);
  for (const one of [path, ...companions]) fs.rmSync(one, { recursive: true, force: true });
}
