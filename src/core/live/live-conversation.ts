import type { Adapter, AgentEvent } from "../../agents/adapter.ts";
import type {
  ConversationChange,
  ConversationFacts,
  FollowedConversation,
  TurnEnd,
} from "../../agents/conversation/format.ts";
import { appendToJournal, historyOf, type JournalEntry, journalPath } from "../../agents/conversation/journal.ts";
import type { LimitFigure } from "../../agents/facets.ts";
import { randomHex } from "../../platform/secrets.ts";
import type { Item } from "../../protocol/item.ts";
import type { Parts } from "../parts.ts";
import type { SessionRecord } from "../store/session-record.ts";
import { LiveTimeline } from "./live-timeline.ts";
import { withoutEmpty } from "../sessions/modes.ts";
import { withMoves } from "../sessions/moved-timeline.ts";
import { firstPromptIn, lastMessageIn } from "../sessions/records.ts";

const RECENT_ITEMS = 100;

/** What a driver says of the conversation, and not of the agent's state. */
type ConversationEvent = Extract<
  AgentEvent,
  {
    type: "conversation" | "text" | "screen-text" | "command-output" | "tool" | "item" | "settings" | "usage" | "title";
  }
>;

/** It may hear the same thing more than once. */
export interface ConversationListener {
  saw(item: Item): void;
  ended(end: TurnEnd): void;
  resumed(): void;
  /** The session has left one conversation for another. */
  moved(): void;
  changed(): void;
  sawLimits(figure: LimitFigure): void;
  isLive: (sessionId: string) => boolean;
}

/** Follows the conversation that a live session is in, and keeps its timeline and its record up with it. */
export class LiveConversation {
  readonly timeline: LiveTimeline;
  readonly #parts: Parts;
  readonly #adapter: Adapter;
  readonly #record: SessionRecord;
  readonly #listener: ConversationListener;
  #id: string | null;
  #file: FollowedConversation | undefined;
  #isClosed = false;

  constructor(parts: Parts, adapter: Adapter, record: SessionRecord, listener: ConversationListener) {
    this.#parts = parts;
    this.#adapter = adapter;
    this.#record = record;
    this.#listener = listener;
    this.#id = record.conversationId;
    this.timeline = new LiveTimeline((change) => {
      const shown = change.type === "timeline" ? { ...change, ...withMoves(change, record, true) } : change;
      parts.hub.publish({ ...shown, sessionId: record.id });
    }, parts.clock);
  }

  get id(): string | null {
    return this.#id;
  }

  /** The conversation's file, after it has been read to its end. */
  file(): FollowedConversation | undefined {
    this.#file?.catchUp();
    return this.#file;
  }

  open(): void {
    this.#follow(
      this.#id ? this.#pathOf(this.#id, this.#record.conversationPath) : this.#record.conversationPath,
      false,
    );
  }

  take(event: ConversationEvent): void {
    const [record, { timeline }, { backlog, clock }] = [this.#record, this, this.#parts];
    switch (event.type) {
      case "conversation":
        // On a full disk this waits.
        backlog.add(`conversation ${record.id} ${event.id}`, () => this.#isClosed || this.#set(event.id, event.path));
        break;
      case "text":
        timeline.addText(event.id, event.kind, event.delta);
        break;
      case "screen-text":
        this.file();
        timeline.putScreenText(event.text);
        break;
      case "command-output":
        this.#keepOutput(event.id, event.text);
        break;
      case "tool":
        timeline.putTool(event.item);
        break;
      case "item":
        this.write({ item: { at: clock.now(), ...event.item }, images: event.images });
        break;
      case "settings":
        record.current = { ...record.current, ...withoutEmpty(event.settings) };
        record.chosenModelShown ??= event.settings.model;
        break;
      case "usage":
        record.usage = { ...record.usage, ...withoutEmpty(event.usage) };
        break;
      case "title":
        record.title = event.title;
    }
  }

  /**
   * Writes to the journal, for an agent that keeps no history. If the agent names no conversation, we make up an id.
   */
  write(entry: JournalEntry): void {
    this.#parts.backlog.add(`journal ${randomHex(8)}`, () => {
      const conversationId = this.#id ?? crypto.randomUUID();
      if (!this.#id) this.#set(conversationId, undefined);
      const path = journalPath(this.#parts.home.journal, this.#adapter.id, conversationId);
      // A page that begins after a call's start must not show its result as another call.
      const isResult = "item" in entry && this.#file?.openCalls().some(({ id }) => id === entry.item.id);
      appendToJournal(path, { conversationId, cwd: this.#record.cwd }, isResult ? { ...entry, isResult } : entry);
      this.file();
    });
  }

  close(): void {
    this.#isClosed = true;
    this.#file?.close();
    this.#file = undefined;
  }

  /** No file will have what this command printed, so it is stored. */
  #keepOutput(id: string, text: string): void {
    const { backlog, store, clock } = this.#parts;
    const afterId = this.file()?.newestPage(1).items.at(-1)?.id;
    const item = { id, kind: "notice", level: "info", text, at: clock.now() } as const;
    backlog.add(`output ${randomHex(8)}`, () => {
      store.turns.saveOutput(this.#record.id, { afterId, item });
      if (!this.#isClosed) this.timeline.show(this.#file, true, store.turns.unsavedItems(this.#record.id));
    });
  }

  #set(id: string, given: string | undefined): void {
    const [same, path] = [id === this.#id, this.#pathOf(id, given)];
    if (same && (path ?? this.#record.conversationPath) === this.#record.conversationPath) return;
    const isFirst = this.#id === null;
    if (!same) {
      this.file();
      const { records, db, clock } = this.#parts;
      const moved = { ...this.#record, ...(!isFirst && { openedAt: clock.now() }) };
      db.transaction(() => {
        db.afterCommit(() => Object.assign(this.#record, moved));
        records.moveTo(moved, id, this.timeline.page().items, this.#listener.isLive);
      });
      if (!isFirst) this.#listener.moved();
    }
    this.#id = id;
    this.#follow(path, same || isFirst);
  }

  #pathOf(id: string, given: string | undefined): string | undefined {
    return this.#adapter.history ? given : journalPath(this.#parts.home.journal, this.#adapter.id, id);
  }

  #follow(path: string | undefined, sameConversation: boolean): void {
    this.#file?.close();
    this.#record.conversationPath = path;
    this.#file = path
      ? historyOf(this.#adapter).follow({ id: this.#id, path }, (change) => this.#changed(change))
      : undefined;
    this.timeline.show(this.#file, sameConversation, this.#parts.store.turns.unsavedItems(this.#record.id));
    this.#takeStock();
    this.#listener.changed();
  }

  /** Reads what the conversation already holds, since that is not reported as changes. */
  #takeStock(): void {
    if (!this.#file) return;
    this.#learn(this.#file.facts);
    const { items } = this.#file.newestPage(RECENT_ITEMS);
    const lastMessageAt = Math.min(lastMessageIn(items) ?? 0, this.#parts.clock.now());
    this.#record.modifiedAt = Math.max(this.#record.modifiedAt, lastMessageAt);
    this.#record.firstPrompt ??= firstPromptIn(items);
    replay(this.#file, this.#listener);
  }

  #changed(change: ConversationChange): void {
    this.timeline.fileChanged(change);
    if (change.type === "reset") this.#takeStock();
    if (change.type === "facts") this.#learn(change.facts);
    if (change.type === "turn-ended") this.#listener.ended(change.end);
    if (change.type === "turn-resumed") this.#listener.resumed();
    if (change.type === "updated" && change.item.kind === "assistant") this.#listener.saw(change.item);
    if (change.type === "added") {
      this.#record.modifiedAt = Math.min(
        lastMessageIn([change.item]) ?? this.#record.modifiedAt,
        this.#parts.clock.now(),
      );
      this.#record.firstPrompt ??= firstPromptIn([change.item]);
      this.#listener.saw(this.#asNow(change.item));
    }
    this.#listener.changed();
  }

  /** One record can hold a call and its end, and is then first reported as running. */
  #asNow(item: Item): Item {
    if (item.kind !== "tool" || item.status !== "running") return item;
    return this.#file?.openCalls().some(({ id }) => id === item.id) ? item : { ...item, status: "done" };
  }

  #learn({ title, model, usage = {}, limits }: ConversationFacts): void {
    if (limits) this.#listener.sawLimits(limits);
    const record = this.#record;
    record.title = title ?? record.title;
    // The running agent is the authority on its model; the file only knows the last one that was called.
    record.current = withoutEmpty({ model, ...record.current });
    record.usage = { ...record.usage, ...withoutEmpty(usage) };
  }
}

/** Tells the newest items and ends of turns in the order they happened. */
export function replay(
  conversation: FollowedConversation,
  listener: Pick<ConversationListener, "saw" | "ended">,
): void {
  const items = conversation.newestPage(RECENT_ITEMS).items.filter(({ at }) => at !== undefined);
  const ends = [...conversation.turnEnds];
  for (const item of items) {
    for (let end = ends[0]; end && end.at < (item.at ?? 0); end = ends[0]) listener.ended(ends.shift() ?? end);
    listener.saw(item);
  }
  for (const end of ends) listener.ended(end);
}
