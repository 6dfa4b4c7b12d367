import type { ConversationChange, FollowedConversation } from "../../agents/conversation/format.ts";
import { clampItem } from "../../agents/conversation/tool-call.ts";
import { systemClock } from "../../platform/clock.ts";
import { randomHex } from "../../platform/secrets.ts";
import type { TimelineChange } from "../../protocol/events.ts";
import type { Item, TextItem, Timeline, ToolItem } from "../../protocol/item.ts";
import { squash } from "../../protocol/text.ts";
import { EMPTY_TIMELINE, reduceTimeline } from "../../protocol/timeline.ts";
import type { UnsavedItem } from "../store/turns.ts";
import { withUnsaved } from "../turns/unsaved-items.ts";

export const PAGE_SIZE = 50;
const REMEMBERED = 200;

/** A live session's timeline: the saved items of the agent's file, then what has been heard but is not saved yet. */
export class LiveTimeline {
  readonly #publish: (change: TimelineChange) => void;
  readonly #now: () => number;
  #unsaved: UnsavedItem[] = [];
  #saved: Pick<FollowedConversation, "newestPage"> | undefined;
  #provisional: Item[] = [];
  /** Provisional items of a turn that is over. They may still be saved; the next turn drops them. */
  #stale = new Set<string>();
  /** Ids that were saved or replaced. What still comes for them is late. */
  readonly #settled = new Set<string>();
  /** Saved text of this turn that no streamed text has stood for: its stream may be the slower of the two. */
  #unstreamed: TextItem[] = [];

  constructor(publish: (change: TimelineChange) => void, clock = systemClock) {
    this.#publish = publish;
    this.#now = () => clock.now();
  }

  /** Up to `limit` saved items, and all provisional ones. */
  page(limit = PAGE_SIZE): Timeline {
    const saved = this.#saved?.newestPage(limit) ?? EMPTY_TIMELINE;
    return { items: [...withUnsaved(saved, this.#unsaved), ...this.#provisional], before: saved.before };
  }

  /** Starts over from a file. `sameConversation` keeps what is being streamed. */
  show(
    saved: Pick<FollowedConversation, "newestPage"> | undefined,
    sameConversation = false,
    unsaved = this.#unsaved,
  ): void {
    this.#saved = saved;
    this.#unsaved = unsaved;
    const { items } = saved?.newestPage(PAGE_SIZE) ?? EMPTY_TIMELINE;
    for (const item of items) this.#settle(item.id);
    const isSaved = (draft: Item): boolean =>
      items.slice(-5).some((item) => item.id === draft.id || standsFor(draft, item));
    this.#unstreamed = items
      .slice(items.findLastIndex(({ kind }) => kind === "user") + 1)
      .filter((item): item is TextItem => item.kind === "assistant" || item.kind === "thinking")
      .filter((item) => !this.#provisional.some((draft) => standsFor(draft, item)));
    this.#provisional = sameConversation ? this.#provisional.filter((draft) => !isSaved(draft)) : [];
    this.#publish({ type: "timeline", ...this.page() });
  }

  fileChanged(change: ConversationChange): void {
    if (change.type === "reset") this.show(this.#saved, true);
    if (change.type === "updated") this.#publish({ type: "item.updated", item: change.item });
    if (change.type === "added") this.#addSaved(change.item);
  }

  isStreaming(id: string): boolean {
    return this.#provisional.some((item) => item.id === id);
  }

  unsavedReply(since: number): TextItem | undefined {
    return this.#provisional.findLast((item): item is TextItem => item.kind === "assistant" && (item.at ?? 0) >= since);
  }

  /** A reply that was interrupted stays, though the agent does not save it. */
  keep(cut: UnsavedItem): void {
    this.#settle(cut.item.id);
    this.#provisional = this.#provisional.filter(({ id }) => id !== cut.item.id);
    this.#unsaved = [...this.#unsaved, cut];
    this.#publish({ type: "timeline", ...this.page() });
  }

  addText(id: string, kind: TextItem["kind"], delta: string): void {
    if (this.#settled.has(id) || delta === "") return;
    if (this.isStreaming(id)) return this.#change({ type: "item.delta", id, text: delta });
    const item: Item = { id, kind, text: delta, at: this.#now(), provisional: true };
    const savedAlready = this.#unstreamed.findIndex((saved) => standsFor(item, saved));
    if (savedAlready < 0) return this.#change({ type: "item.added", item });
    this.#unstreamed.splice(savedAlready, 1);
    this.#settle(id);
  }

  /** The screen also shows replies that are saved, so it counts only while the file waits for one. */
  putScreenText(text: string): void {
    const last = this.#saved?.newestPage(1).items.at(-1);
    if (!last || last.kind === "assistant" || (last.kind === "tool" && last.status === "running")) return;
    const known = this.#provisional.findLast((item) => isFromScreen(item) && !this.#stale.has(item.id));
    if (known?.kind !== "assistant") {
      const item = { id: randomHex(8), text, at: this.#now(), provisional: true, fromScreen: true };
      this.#change({ type: "item.added", item: { ...item, kind: "assistant" } });
    } else if (!text.startsWith(known.text)) this.#change({ type: "item.updated", item: { ...known, text } });
    else this.addText(known.id, known.kind, text.slice(known.text.length));
  }

  putTool(tool: ToolItem): void {
    if (this.#settled.has(tool.id)) return;
    const known = this.#provisional.find(({ id }) => id === tool.id);
    const item = { ...clampItem(tool), at: tool.at ?? known?.at ?? this.#now(), provisional: true };
    this.#change({ type: known ? "item.updated" : "item.added", item });
  }

  /** For a provisional item that will be saved under another id, if at all. */
  drop(id: string): void {
    if (this.isStreaming(id)) this.#change({ type: "item.removed", id });
  }

  turnEnded(): void {
    const over = this.#provisional.filter((item) => item.kind !== "tool" || item.status !== "running");
    this.#stale = new Set(over.map(({ id }) => id));
  }

  turnStarted(): void {
    for (const { id } of this.#provisional.filter((item) => this.#stale.has(item.id))) {
      this.#settle(id);
      this.#change({ type: "item.removed", id });
    }
    this.#stale.clear();
  }

  #addSaved(item: Item): void {
    const replaced =
      this.#provisional.find(({ id }) => id === item.id) ?? this.#provisional.find((draft) => standsFor(draft, item));
    this.#provisional = this.#provisional.filter((draft) => draft !== replaced);
    this.#settle(item.id);
    if (replaced) this.#settle(replaced.id);
    if (item.kind === "user") this.#unstreamed = [];
    else if (!replaced && (item.kind === "assistant" || item.kind === "thinking"))
      this.#unstreamed = [...this.#unstreamed.slice(-4), item];
    this.#publish({ type: "item.added", item, replaces: replaced?.id });
  }

  #change(change: TimelineChange): void {
    this.#provisional = reduceTimeline({ items: this.#provisional, before: null }, change).items;
    this.#publish(change);
  }

  #settle(id: string): void {
    this.#settled.add(id);
    for (const oldest of this.#settled) {
      if (this.#settled.size <= REMEMBERED) break;
      this.#settled.delete(oldest);
    }
  }
}

function isFromScreen(item: Item): boolean {
  return item.kind === "assistant" && item.fromScreen === true;
}

/** Streamed text often has no id in common with its record, and may differ from it in markup. */
function standsFor(draft: Item, saved: Item): boolean {
  if (draft.kind === "tool" || saved.kind === "tool" || draft.kind !== saved.kind) return false;
  if (isFromScreen(draft)) return true;
  const bare = (text: string): string => squash(text).replace(/[\\*:"]/g, "");
  return bare(saved.text).includes(bare(draft.text.slice(0, 60)));
}
