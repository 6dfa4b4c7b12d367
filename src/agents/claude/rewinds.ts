import { join } from "node:path";
import { z } from "zod";
import { ignoreDiskFull } from "../../platform/disk.ts";
import { parseJson, readText, writeAtomic } from "../../platform/files.ts";
import type { DriverContext } from "../adapter.ts";
import { isRestored } from "../shared/composer.ts";
import type { View } from "../shared/view.ts";

const RECENT_ITEMS = 100;
const LIST_HINT = /enter to continue/i;
/** The composer can be drawn a moment before the prompt is put into it. */
const PUT_BACK_MS = 5000;

/** Each rewind since the file last grew, in order: its first dropped prompt, and the newest item before it. */
const Unsaved = z.array(z.object({ promptId: z.string(), newestId: z.string() })).catch([]);

/**
 * Claude saves nothing of a rewind until the next prompt. The screen tells of it sooner: its dialog closes, and the first
 * prompt that was dropped is back in the composer. The launch's folder keeps that for the next daemon.
 */
export class Rewinds {
  readonly #context: DriverContext;
  #asked: { newestId: string | undefined; closedAt?: number } | undefined;
  readonly #path: string;
  #unsaved: z.infer<typeof Unsaved> | undefined;
  /** The newest item that the last rewind left. */
  #leftId: string | undefined;

  constructor(context: DriverContext) {
    this.#context = context;
    this.#path = join(context.launch.folder, "rewinds.json");
  }

  /** Call on every look. */
  watch(view: View): void {
    if (!this.#unsaved) this.#recall();
    // While it restores, the dialog offers nothing. Its list of prompts is no menu either, but can be moved in.
    const offersChoice =
      view.kind === "dialog" && (view.menu.length > 0 || view.lines.some((line) => LIST_HINT.test(line)));
    if (offersChoice && view.title === "Rewind") {
      const isConfirming = view.menu.some(({ label, selected }) => selected && /^Restore .*conversation/.test(label));
      this.#asked = isConfirming ? { newestId: this.#context.conversation()?.newestPage(1).items[0]?.id } : undefined;
    }
    const asked = this.#asked;
    if (!asked || view.kind !== "composer") return;
    asked.closedAt ??= performance.now();
    const isLate = performance.now() - asked.closedAt > PUT_BACK_MS;
    if (isLate || view.draft) this.#asked = undefined;
    if (!isLate && view.draft) this.#dropFrom(view.draft, asked.newestId);
  }

  /**
   * Summarising also puts the prompt back, but it adds to the file, so `#drop` ignores it. Among equal prompts, only
   * the last is surely gone.
   */
  #dropFrom(draft: string, newestId: string | undefined): void {
    const items = this.#context.conversation()?.newestPage(RECENT_ITEMS).items ?? [];
    const prompt = items.findLast((item) => item.kind === "user" && isRestored(draft, item.text));
    if (!prompt || !newestId || !this.#drop(prompt.id, newestId)) return;
    ignoreDiskFull(() => writeAtomic(this.#path, JSON.stringify(this.#unsaved)));
  }

  #recall(): void {
    this.#unsaved = [];
    for (const { promptId, newestId } of Unsaved.parse(parseJson(readText(this.#path)))) this.#drop(promptId, newestId);
  }

  /** False if the conversation has gone on since. */
  #drop(promptId: string, newestId: string): boolean {
    const conversation = this.#context.conversation();
    const newest = (): string | undefined => conversation?.newestPage(1).items[0]?.id;
    if (newest() !== newestId) return false;
    this.#unsaved = [...((newestId === this.#leftId && this.#unsaved) || []), { promptId, newestId }];
    conversation?.dropFrom(promptId);
    this.#leftId = newest();
    return true;
  }
}
