import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { historyOf } from "../../agents/conversation/journal.ts";
import type { Page, PageOptions } from "../../agents/conversation/page.ts";
import { errnoOf } from "../../platform/files.ts";
import { mayBeFolder } from "../../platform/folders.ts";
import { locate } from "../../platform/git.ts";
import type { Place } from "../../platform/git.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import type { Item, Timeline } from "../../protocol/item.ts";
import type { Session } from "../../protocol/session.ts";
import { oneLine } from "../../protocol/text.ts";
import { EMPTY_TIMELINE } from "../../protocol/timeline.ts";
import { withoutUploads } from "../../protocol/upload-rules.ts";
import type { Agents } from "../agents/agents.ts";
import type { Hub } from "../hub.ts";
import { COMMAND } from "../queue/message-text.ts";
import { NO_LABELS, type SessionRecord, type StoredMove } from "../store/session-record.ts";
import type { SessionTable } from "../store/sessions.ts";
import type { Store } from "../store/store.ts";
import { withUnsaved } from "../turns/unsaved-items.ts";

const FIRST_PROMPT_LENGTH = 300;
const SEEK_ITEMS = 500;

/** What is stored about sessions, live or saved, and which conversation belongs to which. */
export class Records {
  readonly table: SessionTable;
  readonly #turns: Store["turns"];
  readonly #notes: Store["notes"];
  readonly #agents: Agents;
  readonly #hub: Hub;

  constructor({ sessions, turns, notes }: Store, agents: Agents, hub: Hub) {
    this.table = sessions;
    this.#turns = turns;
    this.#notes = notes;
    this.#agents = agents;
    this.#hub = hub;
  }

  /** By a session's id or its conversation's; with `prefix`, by the start of either. */
  get(id: string, prefix = false): SessionRecord {
    const exact = this.table.find(id);
    const [record, ...others] = exact ? [exact] : prefix && id ? this.table.startingWith(id) : [];
    if (!record) throw new CodeTapError("not_found", `There is no session "${id}". \`codetap history\` lists them.`);
    if (others.length === 0) return record;
    const ids = [record, ...others].map((match) => match.id).join(", ");
    throw new CodeTapError("bad_request", `"${id}" starts more than one id (${ids}). Give more of it.`);
  }

  async readItems(record: SessionRecord, query: PageOptions): Promise<Timeline> {
    const { id, adapter, conversationId, conversationPath: path } = record;
    if (!path) return EMPTY_TIMELINE;
    const history = historyOf(this.#agents.adapter(adapter));
    const { before, after, facts, ...page } = await history.page({ id: conversationId, path }, query).catch(unreadable);
    const items = withUnsaved({ items: page.items, before }, this.#turns.unsavedItems(id));
    return { items, before, ...(after && { after }), ...(facts.unknown && { unknown: facts.unknown }) };
  }

  /** The cursor of an item at that time, for `around`. Undefined if the newest page will do. */
  async placeAt(
    { adapter, conversationId: id, conversationPath: path }: SessionRecord,
    time: number,
  ): Promise<string | undefined> {
    if (!path) return undefined;
    const history = historyOf(this.#agents.adapter(adapter));
    const read = (limit: number, before?: string): Promise<Page> =>
      history.page({ id, path }, { limit, before, detail: "text" }).catch(unreadable);
    for (let cursor: string | undefined; ;) {
      const { items, before } = await read(SEEK_ITEMS, cursor);
      const earlier = items.findLastIndex(({ at }) => at !== undefined && at < time);
      // A page's `before` is the cursor of its first item, unless that is the conversation's first.
      if (earlier >= 0 || before === null)
        return (await read(items.length - Math.max(earlier, 1), cursor)).before ?? cursor;
      cursor = before;
    }
  }

  /** Removes a session with its messages, turns and holds. */
  remove(id: string): void {
    this.table.remove(id);
    this.#hub.publish({ type: "session.removed", sessionId: id });
  }

  publish(record: SessionRecord): void {
    const unreadSince = this.#turns.unreadSince(record.id);
    this.#hub.publish({ type: "session", session: savedSession({ ...record, unreadSince }) });
  }

  /**
   * Moves a live session to another conversation. The one it leaves becomes a saved session, unless nothing was said in
   * it. A saved session that had the new one is folded into this one, and its id goes on working.
   */
  moveTo(record: SessionRecord, conversationId: string, leftItems: Item[], isLive: (id: string) => boolean): void {
    const left = { ...record, id: randomUUID() };
    const owner = this.table.find(conversationId);
    const isFirst = record.conversationId === null;
    // The desk can open a conversation that another of our agents holds. That one keeps it.
    const taken = owner !== undefined && owner.id !== record.id && isLive(owner.id);
    const isKept = !isFirst && (left.hasTurns || firstPromptIn(leftItems) !== null);
    // Its row is needed first, and gets its conversation once this session has given that up.
    if (isKept) this.table.save({ ...left, conversationId: null });
    if (!isFirst)
      for (const table of [this.#turns, this.#notes]) table.handOver(record.id, isKept ? left.id : undefined);
    if (owner && owner.id !== record.id && !taken) {
      this.table.merge(owner.id, record.id);
      this.#hub.publish({ type: "session.removed", sessionId: owner.id });
    }
    record.conversationId = taken ? null : conversationId;
    record.conversationPath = undefined;
    record.modifiedAt = owner?.modifiedAt ?? record.modifiedAt;
    record.hasTurns = owner?.hasTurns || record.lastTurn?.outcome === "running" || undefined;
    if (owner || !isFirst)
      Object.assign(record, { title: owner?.title ?? null, firstPrompt: owner?.firstPrompt ?? null, usage: {} });
    if (!isFirst) Object.assign(record, { forkedFrom: owner?.forkedFrom, forkedAt: owner?.forkedAt });
    if (!isFirst) record.moves = owner?.moves;
    // Labels are a conversation's, and stay with it.
    record.labels = owner && !taken ? owner.labels : isFirst ? record.labels : NO_LABELS;
    this.table.save(record);
    this.table.label(record.id, record.labels);
    record.lastTurn = this.get(record.id).lastTurn;
    if (!isKept) return;
    this.table.save(left);
    this.table.label(left.id, left.labels);
    this.publish(this.get(left.id));
  }
}

export function newRecord(
  fields: Pick<SessionRecord, "adapter" | "cwd" | "modifiedAt"> & Partial<SessionRecord>,
): SessionRecord {
  const blank = { conversationId: null, title: null, firstPrompt: null, chosen: {}, current: {}, usage: {} };
  const { project } = locate(fields.cwd);
  return {
    id: randomUUID(),
    project: project.path,
    labels: NO_LABELS,
    agentArgs: [],
    trust: false,
    homeVariables: {},
    ...blank,
    ...fields,
  };
}

/** A live session passes its place, so that it need not be read from the disk. */
export function savedSession(record: SessionRecord, livePlace?: Place): Session {
  const { id, conversationId, adapter, cwd, firstPrompt, usage, exit, labels } = record;
  const { model = null, effort = null, permissionMode = null } = { ...record.chosen, ...record.current };
  const title =
    labels.name ?? (oneLine(record.moves?.at(-1)?.title ?? record.title ?? firstPrompt ?? "", 100) || "New session");
  return {
    ...{
      sessionId: id,
      conversationId,
      adapter,
      cwd,
      ...(livePlace ?? savedPlace(record)),
      title,
      firstPrompt,
      model,
      effort,
      permissionMode,
      usage,
    },
    ...(record.account && { account: record.account }),
    lastModified: record.modifiedAt,
    state: "saved",
    exit,
    lastTurn: record.lastTurn,
    unread: record.unreadSince !== undefined,
    unreadSince: record.unreadSince,
    ...(record.isScripted && { scripted: true }),
    limitWait: record.lastTurn?.outcome === "running" ? undefined : record.limitWait,
    landed: record.landed,
    forkedFrom: record.forkedFrom,
    moves: record.moves?.map(({ at, from, to, isAutomatic }) => ({
      at,
      from: placeOf(from),
      to: placeOf(to),
      isAutomatic,
    })),
    movedTo: record.movedTo,
    ...(record.reviewOf && { reviewOf: record.reviewOf, permissionMode: "read-only" }),
    ...(labels.pinned && { pinned: true }),
    ...(labels.archived && { archived: true }),
    ...(record.isOnlyCopy && { onlyCopy: true }),
    missing: livePlace ? undefined : missingOf(record),
  };
}

function placeOf({ adapter, account }: StoredMove["from"]): Pick<SessionRecord, "adapter" | "account"> {
  return { adapter, account };
}

/** A worktree that has been removed no longer leads to its project. */
function savedPlace({ cwd, project }: SessionRecord): Place {
  return project === cwd || mayBeFolder(cwd) ? locate(cwd) : { project: locate(project).project, branch: null };
}

export function missingOf({ cwd, movedFrom, conversationPath, hasTurns }: SessionRecord): Session["missing"] {
  if (hasTurns && conversationPath && !existsSync(conversationPath)) return "file";
  return mayBeFolder(cwd) || (movedFrom && mayBeFolder(movedFrom)) ? undefined : "folder";
}

export function asFirstPrompt(text: string): string {
  return (withoutUploads(text) || text.trim()).slice(0, FIRST_PROMPT_LENGTH).toWellFormed().replaceAll("\0", "");
}

/** The first prompt that is not a command. */
export function firstPromptIn(items: Item[]): string | null {
  const prompt = items.find((item) => item.kind === "user" && !COMMAND.test(item.text));
  return prompt?.kind === "user" ? asFirstPrompt(prompt.text) : null;
}

/** Notices and commands do not count, since a mere resume or quit can leave those. */
export function lastMessageIn(items: Item[]): number | undefined {
  const isMessage = (item: Item): boolean =>
    item.kind !== "notice" && !(item.kind === "user" && COMMAND.test(item.text));
  return items.findLast((item) => item.at !== undefined && isMessage(item))?.at;
}

function unreadable(error: unknown): Promise<Page> {
  if (error instanceof CodeTapError || !errnoOf(error)) throw error;
  const text = `The conversation's file cannot be read (${messageOf(error)}). Check its permissions and its disk.`;
  return Promise.resolve({
    items: [{ id: "unreadable", kind: "notice", level: "error", text }],
    before: null,
    facts: {},
  });
}
