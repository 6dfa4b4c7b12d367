import type { Item, NoticeItem, TextItem, ToolCall, ToolItem } from "../../protocol/item.ts";
import { oneLine, plainText } from "../../protocol/text.ts";
import { withoutNote } from "../../protocol/upload-rules.ts";
import { formatCursor } from "./cursor.ts";
import type { ConversationChange, ConversationFacts, Ending, OpenCall, TurnEnd } from "./format.ts";
import type { Image } from "./images.ts";
import { clampItem, withDiff } from "./tool-call.ts";

export interface Entry {
  item: Item;
  /** Where the record that added the item begins. */
  offset: number;
  /** Kept only in `whole` detail. */
  images?: Image[];
  /** The agent's id for the subagent that the call started. */
  agentId?: string;
}

/** How much of a tool call is kept: the start of long fields (the default), everything, or nothing but its name. */
export type Detail = "page" | "whole" | "text";

export type Extras = Pick<Entry, "images" | "agentId">;

const MOST_UNKNOWN_TYPES = 10;

export interface ToolResult extends Extras, Pick<ToolItem, "answers" | "reason"> {
  status: Exclude<ToolItem["status"], "running">;
  output?: string;
  /** The change as it was made, which replaces the one asked for. */
  diff?: string;
}

/**
 * The items that a stretch of records amounts to. Paging relies on two rules: items leave only from the end, and
 * once another item follows it, only a running tool can change.
 */
export class Transcript {
  /** Whether reading began at the conversation's first record. */
  readonly fromStart: boolean;
  readonly entries: Entry[] = [];
  readonly turnEnds: TurnEnd[] = [];
  facts: ConversationFacts = {};
  onChange: ((change: ConversationChange) => void) | undefined;
  /** The offset and time of the record being read. */
  offset = 0;
  at: number | undefined;
  readonly #ids = new Set<string>();
  readonly #open = new Map<string, { call: OpenCall; entry: Entry }>();

  readonly #detail: Detail;

  constructor(fromStart: boolean, detail: Detail = "page") {
    this.#detail = detail;
    this.fromStart = fromStart;
  }

  has(id: string): boolean {
    return this.#ids.has(id);
  }

  addText(id: string, kind: TextItem["kind"], saved: string, images?: Image[]): void {
    if (!saved.trim()) return;
    // Our note is for the model, and must not be shown, searched or sent again as the user's words.
    const text = (kind === "user" && withoutNote(saved)) || saved;
    const last = this.entries.at(-1);
    if (last?.item.id !== id) this.add({ id, kind, text }, { images });
    else if (last.item.kind === kind && last.item.text !== text) this.#update(last, { ...last.item, text });
  }

  /** A prompt that begins a turn. */
  addPrompt(id: string, text: string, images?: Image[]): void {
    if (!this.has(id)) this.cancelOpenCalls();
    this.addText(id, "user", text, images);
  }

  addNotice(id: string, level: NoticeItem["level"], text: string): void {
    const plain = plainText(text).trim();
    if (plain) this.add({ id, kind: "notice", level, text: plain });
  }

  /** The record being read says how its turn ended. Call it after adding that record's items. */
  endTurn(how: Ending): void {
    if (this.at === undefined) return;
    const end = { ...how, at: this.at, ...(how.reason && { reason: plainText(how.reason).trim() }) };
    this.turnEnds.push(end);
    this.onChange?.({ type: "turn-ended", end });
  }

  /** The turn goes on after what looked like its end. That takes back every end from the time `since` on. */
  resumeTurn(since = this.turnEnds.at(-1)?.at ?? 0): void {
    const taken = this.turnEnds.splice(this.turnEnds.findLastIndex(({ at }) => at < since) + 1);
    if (taken.length > 0) this.onChange?.({ type: "turn-resumed" });
  }

  /** An id that was seen before is ignored. */
  add(item: Item, extras: Extras = {}): Entry | undefined {
    if (this.has(item.id)) return undefined;
    const entry = { item, offset: this.offset };
    this.#fill(entry, this.at === undefined ? item : { ...item, at: this.at }, extras);
    this.#ids.add(item.id);
    this.entries.push(entry);
    this.onChange?.({ type: "added", item: entry.item });
    return entry;
  }

  startCall(call: OpenCall, description: ToolCall): void {
    const entry = this.add({ ...description, id: call.id, kind: "tool", status: "running" });
    if (!entry) return;
    this.#open.set(call.id, { call, entry });
    // A reply that looked like the last can be saved again with calls, under the same time.
    if (this.turnEnds.at(-1)?.at === this.at) this.resumeTurn();
  }

  finishCall(id: string, result: ToolResult): void {
    const entry = this.#open.get(id)?.entry;
    if (entry?.item.kind !== "tool") return;
    this.#open.delete(id);
    if (this.#detail === "text") return;
    const output = plainText(result.output ?? "").trimEnd();
    const changed = result.diff ? withDiff(entry.item, result.diff) : entry.item;
    const { status, answers } = result;
    const reason = plainText(result.reason ?? "").trim();
    const said = { ...(answers && { answers }), ...(reason && { reason }) };
    this.#update(entry, { ...entry.item, ...changed, status, ...(output && { output }), ...said }, result);
  }

  cancelOpenCalls(): void {
    for (const id of this.#open.keys()) this.finishCall(id, { status: "cancelled" });
  }

  openCall(id: string): OpenCall | undefined {
    return this.#open.get(id)?.call;
  }

  openCalls(): OpenCall[] {
    return Array.from(this.#open.values(), ({ call }) => call);
  }

  hasOpenCallUpTo(offset: number): boolean {
    const [oldest] = this.#open.values();
    return oldest !== undefined && oldest.entry.offset <= offset;
  }

  /** Drops the items of the record at `offset` and of all later ones. */
  rewindTo(offset: number): void {
    const dropped = this.entries.splice(this.entries.findLastIndex((entry) => entry.offset < offset) + 1);
    for (const { item } of dropped) this.#open.delete(item.id);
    if (dropped.length > 0) this.onChange?.({ type: "reset" });
  }

  /** The items so far depend on a record that was not read. Dropping them makes the caller start further back. */
  needEarlier(): void {
    if (!this.fromStart) this.rewindTo(0);
  }

  /** A record of a type that the reader has never heard of. */
  skip(type: unknown): void {
    const unknown = this.facts.unknown ?? [];
    const name = typeof type === "string" ? oneLine(type, 60) : "";
    if (!name || unknown.includes(name) || unknown.length >= MOST_UNKNOWN_TYPES) return;
    this.facts = { ...this.facts, unknown: [...unknown, name] };
  }

  learn({ title, model, usage, limits }: ConversationFacts): void {
    const known = Object.entries(usage ?? {}).filter(([, value]) => Number.isFinite(value));
    const facts: ConversationFacts = {
      ...this.facts,
      ...(title && { title }),
      ...(model && { model }),
      ...(limits && { limits }),
      ...(known.length > 0 && { usage: { ...this.facts.usage, ...Object.fromEntries(known) } }),
    };
    const changed = this.onChange && JSON.stringify(facts) !== JSON.stringify(this.facts);
    this.facts = facts;
    if (changed) this.onChange?.({ type: "facts", facts });
  }

  #update(entry: Entry, item: Item, extras: Extras = {}): void {
    this.#fill(entry, item, extras);
    this.onChange?.({ type: "updated", item: entry.item });
  }

  #fill(entry: Entry, given: Item, { images = [], agentId }: Extras): void {
    if (this.#detail === "text") return void (entry.item = withoutDetail(given));
    const item = this.#detail === "whole" ? given : clampItem(given);
    const hasMore = images.length > 0 || (item.kind === "tool" && (item.truncated || item.category === "subagent"));
    entry.item = hasMore
      ? { ...item, ...(images.length > 0 && { images: images.length }), place: formatCursor(entry) }
      : item;
    if (agentId) entry.agentId = agentId;
    if (images.length > 0 && this.#detail === "whole") entry.images = images;
  }
}

function withoutDetail(item: Item): Item {
  if (item.kind !== "tool") return item.kind === "thinking" ? { ...item, text: "" } : item;
  const { id, name, category, status, at } = item;
  return { id, kind: "tool", name, category, summary: "", status, at };
}
