import fs from "node:fs";
import { SessionTable } from "../../../core/api.ts";
import { type Database, readOnly } from "../../../platform/sqlite/database.ts";
import { messageOf } from "../../../protocol/errors.ts";
import type { ConversationKey, Job, Listing, Report } from "../jobs.ts";
import { Files, listingOf, type NewFile } from "./files.ts";
import { type FileOnDisk, scan } from "./scan.ts";
import { readLastMessage, skim } from "./skim.ts";

/** The daemon stores a batch in one step, and answers nothing meanwhile. */
const BATCH_FILES = 100;
/** Our copy ranks below any file of the agent's own. */
const COPY_RANK = -1000;

/** A conversation one of whose files changed, and what that file now says. */
type Touched = ConversationKey & { listing?: Listing };

/** Keeps the index's files, and through its reports the daemon's sessions, the same as what is on disk. */
export class Lister {
  readonly #index: Database;
  readonly #files: Files;
  readonly #storePath: string;
  readonly #report: (report: Report) => Promise<void>;
  readonly #unplaced: FileOnDisk[] = [];
  #folders: Set<string> | undefined;

  constructor(index: Database, storePath: string, report: (report: Report) => Promise<void>) {
    this.#index = index;
    this.#files = new Files(index);
    this.#storePath = storePath;
    this.#report = report;
  }

  async run(job: Job): Promise<void> {
    const rows = job.paths?.flatMap((path) => this.#files.at(path) ?? []) ?? this.#files.all();
    const known = new Map(rows.map((row) => [row.path, row]));
    const indexed = new Set(known.keys());
    const onDisk = scan(job);
    const changed = onDisk.filter((file) => {
      const row = known.get(file.path);
      known.delete(file.path);
      return row?.stamp !== stampOf(file, row?.conversationId);
    });
    const behind = job.paths ? undefined : this.#differencesFromStore(rows);

    for (let done = 0; done < changed.length; done += BATCH_FILES) {
      await this.#report({ type: "progress", progress: { phase: "list", done, total: changed.length } });
      const batch = changed.slice(done, done + BATCH_FILES);
      // The newest files are put in order at once. The others follow as their text is read, which keeps a first list quick.
      const list = (file: FileOnDisk): Touched[] => this.#list(file, indexed.has(file.path), done === 0);
      const touched = this.#index.transaction(() => batch.flatMap(list));
      for (const key of behind?.size ? touched : []) behind?.delete(nameOf(key));
      await this.#settle(touched);
    }
    // A folder that only its hash names may have been met since, in an older conversation.
    const unplaced = this.#unplaced.splice(0);
    await this.#settle(this.#index.transaction(() => unplaced.flatMap((file) => this.#list(file, true, false))));
    this.#unplaced.length = 0;
    // After the new files, so that a conversation that was moved is never gone. One of a home that this job does not
    // name stays.
    const removed = this.#index.transaction(() =>
      [...known.keys()].filter((path) => !fs.existsSync(path)).flatMap((path) => this.#remove(path)),
    );
    await this.#settle([...removed, ...(behind?.values() ?? [])]);
  }

  /** The index or the store may have been replaced, or the daemon stopped before it stored a report. */
  #differencesFromStore(rows: ReturnType<Files["all"]>): Map<string, ConversationKey> {
    const stored = readOnly(this.#storePath, (db) => new SessionTable(db).files.stamps());
    const stamps = new Map(stored.map((session) => [nameOf(session), session.stamp]));
    const differing = new Map<string, ConversationKey>(stored.map((session) => [nameOf(session), session]));
    const indexed = new Set<string>();
    for (const { adapter, conversationId, stamp } of rows) {
      if (conversationId === null) continue;
      const name = nameOf({ adapter, conversationId });
      indexed.add(name);
      if (stamps.get(name) === stamp) differing.delete(name);
      else if (!stamps.has(name)) differing.set(name, { adapter, conversationId });
    }
    // One that the index lacks may be of a home that a later job will name.
    for (const session of stored)
      if (!indexed.has(nameOf(session)) && fs.existsSync(session.path)) differing.delete(nameOf(session));
    return differing;
  }

  /** Returns the conversations that the file belonged to before, and belongs to now. */
  #list(file: FileOnDisk, isIndexed: boolean, readsEnd: boolean): Touched[] {
    const before = isIndexed ? listingOf(this.#files.at(file.path)) : undefined;
    const now = this.#read(file, before, readsEnd);
    this.#files.put(now);
    if (!now.listing) return before ? [before] : [];
    if (now.listing.cwd) this.#folders?.add(now.listing.cwd);
    else this.#unplaced.push(file);
    const { adapter, conversationId } = now.listing;
    return [...(before ? [before] : []), { adapter, conversationId, listing: now.listing }];
  }

  #read(file: FileOnDisk, before: Listing | undefined, readsEnd: boolean): NewFile {
    const { path, modifiedAt, home, isOnlyCopy } = file;
    const place = { path, modifiedAt, adapter: home.adapter, stamp: file.stamp };
    try {
      const skimmed = skim(home.agent, path, () => (this.#folders ??= new Set(this.#files.folders())));
      if (!("identity" in skimmed)) return { ...place, ...skimmed };
      const {
        identity: { conversationId, cwd = "", rank, archived, isScripted },
        firstPrompt,
      } = skimmed;
      // A title in the middle of the file is known only from reading its text, which will also bring a newer one.
      const kept = before?.conversationId === conversationId && before.firstPrompt === firstPrompt ? before : undefined;
      const title = home.titles.get(conversationId) ?? kept?.title ?? skimmed.title ?? null;
      const [stamp, isTitledApart] = [stampOf(file, conversationId), home.titles.has(conversationId)];
      const { adapter, variables: homeVariables } = home;
      const listing: Listing = {
        path,
        modifiedAt,
        adapter,
        stamp,
        conversationId,
        cwd,
        archived: isOnlyCopy ? undefined : archived,
        isOnlyCopy,
        isScripted: isScripted || undefined,
        lastMessageAt: readsEnd ? readLastMessage(home.agent, path) : undefined,
        firstPrompt,
        title,
        isTitledApart,
        homeVariables,
        model: kept?.model,
        usage: kept?.usage,
      };
      return { path, modifiedAt, adapter, stamp, listing, rank: isOnlyCopy ? COPY_RANK : rank };
    } catch (error) {
      // The fault may pass, so it stays listed, under a stamp that has it read again.
      return { ...place, stamp: "", listing: before, problem: `It cannot be read (${messageOf(error)}).` };
    }
  }

  #remove(path: string): ConversationKey[] {
    const row = this.#files.at(path);
    if (row) this.#files.remove(row);
    return [listingOf(row)].filter((listing) => listing !== undefined);
  }

  /** Reports each conversation as its counting file has it. */
  async #settle(keys: Touched[]): Promise<void> {
    const unique = [...new Map(keys.map((key) => [nameOf(key), key])).values()];
    for (let done = 0; done < unique.length; done += BATCH_FILES) {
      const batch = unique.slice(done, done + BATCH_FILES);
      const shared = this.#files.withSeveral(batch.map(({ conversationId }) => conversationId));
      const report: Report = { type: "listings", listings: [], gone: [] };
      for (const { adapter, conversationId, listing: fresh } of batch) {
        const listing = fresh && !shared.has(conversationId) ? fresh : this.#elect({ adapter, conversationId });
        if (listing) report.listings.push(listing);
        else report.gone.push({ adapter, conversationId });
      }
      await this.#report(report);
    }
  }

  #elect(key: ConversationKey): Listing | undefined {
    const rows = this.#files.of(key);
    // Which of them is searched may have changed.
    for (const row of rows) if ((row === rows[0]) === (row.mark === null)) this.#files.markUnread(row);
    return listingOf(rows[0]);
  }
}

function nameOf({ adapter, conversationId }: ConversationKey): string {
  return `${adapter} ${conversationId}`;
}

/** A title that is kept apart from the file counts as a part of it. */
function stampOf({ stamp, home }: FileOnDisk, conversationId: string | null | undefined): string {
  const title = home.titles.get(conversationId ?? "");
  return title ? `${stamp} ${title.toWellFormed().replaceAll("\0", "")}` : stamp;
}
