import type { CoreApi } from "../../core/api.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import { nameFiles } from "../../protocol/restore-text.ts";
import { Repository } from "../changes/repository.ts";
import { stageAgain } from "./discard.ts";
import { watchFiles } from "./git/disk.ts";
import { isSame } from "./git/entries.ts";
import { changedMeanwhile, saveFiles, sideOf, treeOf, writeFiles } from "./git/work-tree.ts";
import type { Plan } from "./plan.ts";
import type { Sites } from "./sites.ts";
import { changesOfRestore } from "./steps.ts";
import { RestoreTable } from "./table.ts";
import type { RestoreRecord } from "./table.ts";

const MOST_KEPT = 100;
const MOST_TOLD = 30;
/** The topic of the notes that tell an agent of a restore. */
export const FILES_NOTE = "files";

/**
 * Carries a restore out. Both sides of every file are in the store, and named in the table, before the first is touched.
 * So after a crash it can go on, and after a failure it can be undone.
 */
export class RestoreWriter {
  readonly table: RestoreTable;
  readonly #core: CoreApi;
  readonly #sites: Sites;

  constructor(core: CoreApi, sites: Sites) {
    this.#core = core;
    this.#sites = sites;
    this.table = new RestoreTable(core.db);
  }

  save(restore: RestoreRecord): RestoreRecord {
    this.table.save(restore);
    this.#core.hub.publish({ type: "files", sessionId: restore.sessionId });
    return restore;
  }

  async apply(restore: RestoreRecord, plan: Plan): Promise<RestoreRecord> {
    const { changedSince, hasChanged } = plan;
    const allowed = new Set(restore.force === true ? changedSince : restore.force || []);
    if (changedSince.some((path) => !allowed.has(path))) {
      const who = restore.kind === "undo" ? "have changed since" : "may also hold changes by you or another session";
      throw new CodeTapError(
        "needs_consent",
        `Nothing was restored, because these ${who}: ${nameFiles(changedSince, MOST_KEPT)}. To overwrite them, force it. That can be undone too.`,
      );
    }
    const store = await this.#sites.store(plan);
    const [from, to] = await Promise.all([treeOf(store, plan.from), treeOf(store, plan.to)]);
    const begun = this.save({
      ...restore,
      state: "running",
      at: this.#core.clock.now(),
      from,
      to,
      total: plan.to.size,
      files: [...plan.to.keys()].slice(0, MOST_KEPT),
      notRestored: someOf(plan.notRestored),
      byOthers: someOf(plan.byOthers),
      unexplained: someOf(plan.unexplained),
      hasOverwritten: changedSince.length > 0,
    });
    return this.#finish(begun, () => writeFiles(store, plan.root, plan.to, { keep: this.#cwdOf(begun), hasChanged }));
  }

  /** `write` changes the files in a way of its own. What it has made of them is looked at afterwards. */
  async around(restore: RestoreRecord, write: () => Promise<void>): Promise<RestoreRecord> {
    const from = await this.#treeOnDisk(restore);
    return this.#finish(this.save({ ...restore, state: "running", from }), write);
  }

  /** Finishes a restore that a crash has cut off. A file that someone has changed since is left alone. */
  goOn(restore: RestoreRecord): Promise<RestoreRecord> {
    return this.#finish(restore, async () => {
      if (restore.kind === "discard") {
        if ((await this.#treeOnDisk(restore)) === restore.from)
          throw new Error("CodeTap stopped before the discard. Discard the file again.");
        return;
      }
      const store = await this.#sites.store(restore);
      const changes = await changesOfRestore(store, restore);
      const hasChanged = watchFiles(restore.root, [...changes.keys()]);
      const present = await saveFiles(store, restore.root, [...changes.keys()]);
      const toDo = [...changes].filter(([path, { after }]) => !isSame(present.get(path), after));
      const left = new Map(toDo.filter(([path, { before }]) => isSame(present.get(path), before)));
      await writeFiles(store, restore.root, sideOf(left, "after"), { keep: this.#cwdOf(restore), hasChanged });
      if (left.size < toDo.length) throw changedMeanwhile(toDo.flatMap(([path]) => (left.has(path) ? [] : path)));
    });
  }

  async #finish(restore: RestoreRecord, write: () => Promise<void>): Promise<RestoreRecord> {
    const { db, notes } = this.#core;
    const failure = await write().then(
      () => undefined,
      (error: unknown) => messageOf(error),
    );
    const undone = failure ? undefined : this.table.of(restore.sessionId).find(({ id }) => id === restore.undoes);
    if (undone?.staged !== undefined) await this.#stageAgain(undone, undone.staged);
    const to = (!failure && restore.to) || (await this.#treeOnDisk(restore).catch(() => restore.to));
    const isChanged = to !== restore.from;
    const cutOff = `It stopped part of the way (${failure}). Nothing is lost: fix that and try again, or undo it.`;
    const reason = failure && (isChanged ? cutOff : `Nothing was changed: ${failure}`);
    return db.transaction(() => {
      if (undone) this.table.save({ ...undone, isUndone: true });
      if (isChanged) notes.add(restore.sessionId, noteOn(restore, failure !== undefined), FILES_NOTE);
      return this.save({ ...restore, to, state: failure ? "failed" : "done", reason });
    });
  }

  async #stageAgain({ root, files }: RestoreRecord, staged: string): Promise<void> {
    try {
      const repository = await Repository.find(root, await this.#core.environments.recent());
      if (repository) await stageAgain(repository, files, staged);
    } catch (error) {
      this.#core.log.warn({ err: error, root }, "Could not stage a file again");
    }
  }

  /** For a planned restore, only its own writes count. An undo must not take back what someone else wrote. */
  async #treeOnDisk(restore: RestoreRecord): Promise<string> {
    const store = await this.#sites.store(restore);
    if (!restore.to) return treeOf(store, await saveFiles(store, restore.root, restore.files));
    const changes = await changesOfRestore(store, restore);
    const present = await saveFiles(store, restore.root, [...changes.keys()]);
    const reached = [...changes].map(
      ([path, { before, after }]) => [path, isSame(present.get(path), after) ? after : before] as const,
    );
    return treeOf(store, new Map(reached));
  }

  /** The session's folder must stay, since its agent may be running there. */
  #cwdOf({ sessionId }: RestoreRecord): string | undefined {
    return this.#core.records.table.find(sessionId)?.cwd;
  }
}

function someOf(paths: string[]): string[] | undefined {
  return paths.length > 0 ? paths.slice(0, MOST_KEPT) : undefined;
}

function noteOn({ kind, root, files, total }: RestoreRecord, isPartial: boolean): string {
  const what = {
    restore: "took back your recent changes to these files, and restored them to an earlier state",
    discard: "discarded the uncommitted changes to these files",
    undo: "undid their earlier restore or discard of these files, which are again as they were before it",
  }[kind];
  const part = isPartial ? " That failed part of the way." : "";
  return `The user ${what} (in ${root}): ${nameFiles(files, MOST_TOLD, total)}.${part} Read them again before you rely on them.`;
}
