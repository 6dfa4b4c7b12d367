import { hash, randomUUID } from "node:crypto";
import fs from "node:fs";
import { hostname } from "node:os";
import type { Adapter } from "../../agents/adapter.ts";
import { type CoreApi, type FoundConversation, savedSession } from "../../core/api.ts";
import { locate } from "../../platform/git.ts";
import type { Env } from "../../platform/home.ts";
import { awaitsConsent } from "../../platform/privacy.ts";
import type { ConversationKey } from "./jobs.ts";

/** More changes than this at once are announced as one. */
const FEW = 20;
/** Long enough to spare most looks at a folder while thousands are listed. */
const PROJECT_MEMORY_MS = 2000;

/**
 * Makes a saved session of each conversation on disk, and updates it as its file changes. Live sessions are left alone.
 */
export class Found {
  readonly #core: CoreApi;
  readonly #isLive: (sessionId: string) => boolean;
  readonly #salt: string;
  #projects = { since: 0, byFolder: new Map<string, string>() };
  #lastWrite = "";

  constructor(core: CoreApi, isLive: (sessionId: string) => boolean) {
    this.#core = core;
    this.#isLive = isLive;
    this.#salt = `${hostname()} ${core.home.root}`;
  }

  /** Returns false if there were too many changes to publish each. */
  store(listings: FoundConversation[], gone: ConversationKey[]): boolean {
    const {
      records: { table },
      accounts,
      db,
      hub,
    } = this.#core;
    if (Date.now() - this.#projects.since > PROJECT_MEMORY_MS)
      this.#projects = { since: Date.now(), byFolder: new Map() };
    const projects = this.#projects.byFolder;
    const changed = db.transaction(() => [
      ...listings.flatMap((listing) => {
        const id = table.idOf(listing) ?? this.#newId(listing);
        if (this.#isLive(id)) return [];
        const project = projects.get(listing.cwd) ?? locate(listing.cwd).project.path;
        projects.set(listing.cwd, project);
        // Its project is not known yet. Without a stamp, the next scan reports it again.
        const stamp = awaitsConsent(listing.cwd) ? "" : listing.stamp;
        const account = accounts.nameOfHome(listing.adapter, listing.homeVariables);
        table.files.found(id, project, { ...listing, stamp, account });
        return id;
      }),
      ...gone.flatMap((key) => {
        const id = table.idOf(key);
        if (!id || this.#isLive(id)) return [];
        table.files.lost(id);
        return id;
      }),
    ]);
    if (changed.length > FEW) return false;
    for (const sessionId of changed) {
      const record = table.find(sessionId);
      hub.publish(record ? { type: "session", session: savedSession(record) } : { type: "session.removed", sessionId });
    }
    return true;
  }

  /** For an agent whose conversations are not files that the indexer can read. It resolves as `store` returns. */
  async listFrom({ id: adapter, history }: Adapter, homeVariables: Env): Promise<boolean> {
    try {
      const listed = (await history?.list?.(homeVariables)) ?? [];
      const listings = listed.map(({ id, ...rest }) => ({
        ...rest,
        adapter,
        conversationId: id,
        homeVariables,
        lastMessageAt: rest.modifiedAt,
        stamp: null,
      }));
      return this.store(listings, []);
    } catch (error) {
      this.#core.log.error({ err: error, adapter }, "Could not list an agent's conversations");
      return true;
    }
  }

  /** Says at once that a known file has grown. What is in it follows from the indexer. */
  touch(path: string): void {
    const { table } = this.#core.records;
    const record = table.withFile(path);
    const stats = record && !this.#isLive(record.id) ? fs.statSync(path, { throwIfNoEntry: false }) : undefined;
    if (!record || !stats) return;
    // Both the file's watch and its folder's may tell of one write.
    const write = `${path} ${stats.size} ${stats.mtimeMs}`;
    if (write !== this.#lastWrite) this.#core.records.publish(record);
    this.#lastWrite = write;
  }

  /** A conversation gets the same id whenever this daemon meets it again, as after its disk was away. */
  #newId({ adapter, conversationId }: ConversationKey): string {
    const hex = hash("sha256", `${this.#salt} ${adapter} ${conversationId}`);
    const id = hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "$1-$2-8$3-8$4-$5");
    // A session that began with this conversation may have moved on to another.
    return this.#core.records.table.isTaken(id) ? randomUUID() : id;
  }
}
