import fs from "node:fs";
import type { PageOptions } from "../../agents/conversation/page.ts";
import { isFolder } from "../../platform/files.ts";
import { mayBeFolder } from "../../platform/folders.ts";
import { locate, mainWorkTreeOf } from "../../platform/git.ts";
import { expandTilde } from "../../platform/home.ts";
import { awaitsConsent } from "../../platform/privacy.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Snapshot } from "../../protocol/events.ts";
import type { Timeline } from "../../protocol/item.ts";
import type { RecentProject } from "../../protocol/machine.ts";
import { standingOf, STANDINGS } from "../../protocol/news.ts";
import type { Session, SessionPage } from "../../protocol/session.ts";
import { EMPTY_TIMELINE } from "../../protocol/timeline.ts";
import type { ChangeSize } from "../../protocol/turn.ts";
import { LIMIT } from "../limits/wait.ts";
import type { Parts } from "../parts.ts";
import type { SessionRecord } from "../store/session-record.ts";
import type { ListPlace } from "../store/session-filter.ts";
import type { Lifecycle } from "./lifecycle.ts";
import { type Earlier, parseEarlier, withMoves } from "./moved-timeline.ts";
import { savedSession } from "./records.ts";
import { regroupProjects } from "./regroup.ts";
import { type Matches, NO_MATCHES, Searched } from "./searched.ts";

const RECENT_PROJECTS = 20;
const MOST_UNREAD = 1000;

type ItemQuery = Pick<PageOptions, "limit" | "before" | "after" | "around" | "detail">;

export interface ListQuery {
  adapter?: string;
  cwd?: string;
  q?: string;
  pinned?: boolean;
  archived?: boolean;
  unread?: boolean;
  scripted?: boolean;
  limit: number;
  cursor?: string;
}

/** Everything that only reads: sessions live and saved, their items, and their projects. */
export class Catalog {
  readonly #parts: Parts;
  readonly #lifecycle: Lifecycle;

  constructor(parts: Parts, lifecycle: Lifecycle) {
    this.#parts = parts;
    this.#lifecycle = lifecycle;
  }

  session(id: string, prefix = false): Session {
    return this.#describe(this.#parts.records.get(id, prefix));
  }

  /** A turn runs, or a message is on its way to the agent. */
  isAtWork(id: string): boolean {
    return this.#lifecycle.get(id)?.isAtWork ?? this.#lifecycle.isLaunched(id);
  }

  /** What a turn has changed becomes known a moment after its end. */
  noteChanges(turnId: string, changes: ChangeSize): void {
    const { store, records } = this.#parts;
    const id = store.turns.saveChanges(turnId, changes);
    const live = this.#lifecycle.get(id ?? "");
    if (live?.record.lastTurn?.id === turnId) live.record.lastTurn = { ...live.record.lastTurn, changes };
    if (live) live.changed();
    else if (id) records.publish(records.get(id));
    if (id) this.#parts.hub.publish({ type: "files", sessionId: id });
  }

  /** Newest first; with `cwd`, of that folder's project. */
  active(cwd?: string): Session[] {
    const project = cwd && projectOf(cwd);
    const live = this.#lifecycle.all().filter(({ record }) => !project || record.project === project);
    return live.map((session) => session.describe()).toSorted((a, b) => b.lastModified - a.lastModified);
  }

  /** The live sessions, the unread ones and those that wait for a limit, by what they mean to the user, and then newest first. */
  overview({ cwd, adapter }: Pick<ListQuery, "cwd" | "adapter">): Session[] {
    const { sessions } = this.list({ cwd, adapter, unread: true, limit: MOST_UNREAD });
    const live = this.active(cwd).filter((session) => !adapter || session.adapter === adapter);
    const project = cwd && projectOf(cwd);
    const limited = this.#parts.queue
      .heldBy(LIMIT)
      .map((id) => this.#parts.records.get(id))
      .filter((record) => (!adapter || record.adapter === adapter) && (!project || record.project === project))
      .filter(({ id }) => !sessions.some(({ sessionId }) => sessionId === id))
      .map((record) => this.#describe(record));
    const rank = (session: Session): number => STANDINGS.indexOf(standingOf(session));
    return [...live, ...[...sessions, ...limited].filter(({ state }) => state === "saved")].toSorted(
      (a, b) => rank(a) - rank(b) || b.lastModified - a.lastModified,
    );
  }

  /** With `q`, `matches` are the conversations whose text has it. Archived sessions show only there, unless asked for. */
  list(query: ListQuery, matches: Matches = NO_MATCHES): Omit<SessionPage, "indexing"> {
    const { adapter, cwd, pinned, unread, scripted, limit, cursor } = query;
    const text = query.q?.trim();
    const { table } = this.#parts.records;
    const filter = {
      adapter: adapter && this.#parts.agents.adapter(adapter).id,
      project: cwd && projectOf(cwd),
      pinned,
      unread,
      scripted,
      archived: query.archived ?? (text ? undefined : false),
    };
    const rows = text ? new Searched(table, text, matches) : table;
    const records = rows.page(filter, limit + 1, cursor ? readCursor(cursor) : undefined);
    const last = records.length > limit ? records[limit - 1] : undefined;
    const sessions = records.slice(0, limit).map((record) => this.#describe(record));
    return {
      sessions,
      total: rows.count(filter),
      cursor: last ? `${last.modifiedAt}_${last.id}` : null,
    };
  }

  /** For a live session this takes no time, so that a caller can read it and subscribe in one step. */
  items(id: string, query: ItemQuery): Timeline | Promise<Timeline> {
    const record = this.#parts.records.get(id);
    const earlier = parseEarlier(query.before ?? query.after ?? query.around);
    if (earlier) return this.#earlierItems(record, query, earlier);
    const marked = (page: Timeline): Timeline => withMoves(page, record, !query.before && !page.after);
    const live =
      (query.before ?? query.after ?? query.around) === undefined ? this.#lifecycle.get(record.id) : undefined;
    live?.catchUp();
    const page = live?.timeline.page(query.limit);
    // The live timeline holds only the end of a long conversation.
    return page && (page.items.length >= query.limit || page.before === null)
      ? marked(page)
      : this.#parts.records.readItems(record, { ...query, isClosed: !this.isLive(record.id) }).then(marked);
  }

  /** The same, but a page that begins at a move is filled up from the conversation before it. */
  async fullPage(id: string, query: ItemQuery): Promise<Timeline> {
    let page = await this.items(id, query);
    const isAtMove = (): boolean =>
      parseEarlier(page.before ?? "")?.inner === undefined && page.items[0]?.id.startsWith("move:") === true;
    while (query.after === undefined && page.before && page.items.length < query.limit && isAtMove()) {
      const above = await this.items(id, { limit: query.limit - page.items.length, before: page.before });
      page = { ...page, items: [...above.items, ...page.items], before: above.before };
    }
    return page;
  }

  /** The session that has the conversation in which a place lies, and the place there. */
  locate(id: string, place: string): { record: SessionRecord; place: string } {
    const { records } = this.#parts;
    const record = records.get(id);
    const earlier = parseEarlier(place);
    return earlier
      ? { record: records.get(record.moves?.[earlier.index]?.leftId ?? ""), place: earlier.inner ?? "" }
      : { record, place };
  }

  async #earlierItems(record: SessionRecord, query: ItemQuery, { index, inner }: Earlier): Promise<Timeline> {
    const { records } = this.#parts;
    const left = records.table.find(record.moves?.[index]?.leftId ?? "");
    const side = query.before ? "before" : query.after ? "after" : "around";
    const options = { limit: query.limit, detail: query.detail, [side]: inner };
    // The replies that were stopped in it are stored with the turns, which stayed with this session.
    const page = left ? await records.readItems({ ...left, id: record.id }, options) : EMPTY_TIMELINE;
    // Its session may have been resumed since, which is no part of this one.
    const items = page.items.filter(({ at = 0 }) => at <= (record.moves?.[index]?.at ?? 0));
    return withMoves({ ...page, items }, record, inner === undefined, index);
  }

  /** The page with the items from just before this time and just after it. */
  async itemsAt(id: string, time: number, limit: number): Promise<Timeline> {
    const { records } = this.#parts;
    return this.items(id, { limit, around: await records.placeAt(records.get(id), time) });
  }

  isLive(sessionId: string): boolean {
    return this.#lifecycle.get(sessionId) !== undefined;
  }

  /** Without `all`, the newest that a session can be started in. */
  projects(all = false): RecentProject[] {
    const { table } = this.#parts.records;
    // The daemon's start has left out the folders that macOS guards.
    regroupProjects(table);
    const projects = table.projects();
    const recent = all ? projects : projects.filter(({ path }) => mayBeFolder(path)).slice(0, RECENT_PROJECTS);
    return recent.map((project) => {
      const checkout = mainWorkTreeOf(project.path);
      const { name } = locate(project.path).project;
      return Object.assign(project, { name }, checkout !== project.path && { checkout });
    });
  }

  snapshot(): Pick<Snapshot, "sessions" | "requests" | "messages"> {
    const messages = this.#parts.outbox.unsettled().map((message) => this.#parts.outbox.describe(message));
    const requests = this.#parts.inbox.list();
    const ids = new Set([
      ...this.#lifecycle.all().map(({ record }) => record.id),
      ...this.#parts.queue.heldBy(LIMIT),
      ...[...messages, ...requests].map(({ sessionId }) => sessionId),
    ]);
    return { sessions: [...ids].map((id) => this.session(id)), requests, messages };
  }

  #describe(record: SessionRecord): Session {
    return this.#lifecycle.get(record.id)?.describe() ?? savedSession(record);
  }
}

function projectOf(cwd: string): string {
  const path = expandTilde(cwd);
  return locate(!awaitsConsent(path) && isFolder(path) ? fs.realpathSync.native(path) : path).project.path;
}

function readCursor(cursor: string): ListPlace {
  const [, time, id] = /^(\d+)_(.+)$/.exec(cursor) ?? [];
  if (!id) throw new CodeTapError("bad_request", "That cursor is not one of ours. Pass the one from the page before.");
  return { modifiedAt: Number(time), id };
}
