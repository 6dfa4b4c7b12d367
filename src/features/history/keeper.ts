import fs from "node:fs";
import { dirname, join } from "node:path";
import { historyOf } from "../../agents/conversation/journal.ts";
import { type CoreApi, isThere, KeptCopy, type SessionRecord } from "../../core/api.ts";
import { Alarm, Serial } from "../../platform/async.ts";
import { isInside } from "../../platform/folders.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import type { OnlyCopy } from "./jobs.ts";

/** An agent writes several records in a row. */
const GATHER_MS = 1000;

/**
 * Keeps a copy of each pinned or named conversation, which stands in once the agent has deleted its own file. Claude Code
 * (`cleanupPeriodDays`) and Gemini CLI (`sessionRetention`) do that after 30 days by default.
 */
export class Keeper {
  readonly #core: CoreApi;
  readonly #reindex: (path: string) => void;
  readonly #isTask: (sessionId: string) => boolean;
  readonly #copying = new Serial();
  readonly #due = new Set<string>();
  readonly #gather = new Alarm(() => void this.#updateDue());

  constructor(core: CoreApi, reindex: (path: string) => void, isTask: (sessionId: string) => boolean) {
    this.#isTask = isTask;
    this.#core = core;
    this.#reindex = reindex;
  }

  /** Call it before the history is listed, which would give the conversations of lost sessions to new ones. */
  start(): void {
    const { home, hub, records } = this.#core;
    for (const copy of KeptCopy.all(home)) this.#attempt(() => this.#restoreRow(copy));
    // One whose agent outlived the last daemon is not live yet, and gets its file back when it is.
    for (const record of records.table.labelled()) {
      if (!this.#core.lifecycle.isLaunched(record.id)) this.#attempt(() => this.#standIn(record));
      this.#due.add(record.id);
    }
    void this.#updateDue();
    hub.subscribe((change) => {
      const record = change.type === "session" && records.table.find(change.session.sessionId);
      if (record && isLabelled(record)) this.#soon(record.id);
    });
  }

  async stop(): Promise<void> {
    this.#gather.stop();
    await this.#updateDue();
    await this.#copying.run(() => undefined);
  }

  /** The conversations that exist only as our copy, which the list and the search must read. */
  onlyCopies(): OnlyCopy[] {
    return this.#core.records.table
      .labelled()
      .flatMap(({ adapter, homeVariables: variables, conversationPath: path, isOnlyCopy }) =>
        isOnlyCopy && path ? { adapter, variables, path } : [],
      );
  }

  /** A file in an agent's folder has changed or gone. */
  fileChanged(path: string): void {
    const record = this.#core.records.table.withFile(path);
    if (record && isLabelled(record)) {
      this.#attempt(() => this.#standIn(record));
      this.#soon(record.id);
    } else if (!fs.existsSync(path)) this.lookAtAll();
  }

  lookAtAll(): void {
    for (const { id } of this.#core.records.table.labelled()) this.#soon(id);
  }

  /**
   * Stores new labels, and keeps the conversation or lets it go. What only the copy has then goes back to the agent's
   * folder, to be cleaned up like any other, so that taking a pin off deletes nothing.
   */
  relabel(id: string, change: (record: SessionRecord) => SessionRecord["labels"], isRenamed: boolean): Promise<void> {
    return this.#copying.run(async () => {
      const { records, home } = this.#core;
      const before = records.get(id);
      const record = { ...before, labels: change(before) };
      if (!this.#isWanted(record, isRenamed)) this.#letGo(record);
      records.table.label(record.id, record.labels);
      const live = this.#core.lifecycle.get(record.id);
      if (live) live.record.labels = record.labels;
      const copy = KeptCopy.of(home, record);
      const { notes } = copy;
      if (notes)
        copy.note({ ...notes, record: { ...notes.record, labels: record.labels }, ...(isRenamed && { isRenamed }) });
      await this.#update(record.id, isRenamed).catch((error: unknown) => {
        const fault = `The label is stored, but CodeTap could not copy the conversation (${messageOf(error)}).`;
        throw new CodeTapError("internal", `${fault} Export it, if you must not lose it.`);
      });
    });
  }

  /** Deletes a conversation that only the copy holds, with its session. */
  delete(id: string): Promise<void> {
    return this.#core.locks.withLock(id, () =>
      this.#copying.run(() => {
        const { records, home } = this.#core;
        const record = records.get(id);
        if (!record.isOnlyCopy || this.#core.lifecycle.get(id))
          throw new CodeTapError(
            "conflict",
            "CodeTap deletes only a conversation that it alone still has. Take off its pin and its name, and delete it in the agent.",
          );
        if (this.#isTask(id))
          throw new CodeTapError("conflict", "This is a task's conversation. Remove the task first.");
        KeptCopy.of(home, record).remove();
        records.remove(id);
        this.#reindex(record.conversationPath ?? "");
      }),
    );
  }

  #soon(id: string): void {
    this.#due.add(id);
    if (!this.#gather.isSet) this.#gather.set(GATHER_MS);
  }

  async #updateDue(): Promise<void> {
    for (const id of this.#due) {
      this.#due.delete(id);
      await this.#copying.run(() => this.#update(id)).catch((error: unknown) => this.#failed(error));
    }
  }

  async #update(id: string, isRenamed = false): Promise<void> {
    const { records, agents, home } = this.#core;
    const record = records.table.find(id);
    if (!record?.conversationId || !record.conversationPath || record.isOnlyCopy || !this.#isWanted(record, isRenamed))
      return;
    const { conversationId, conversationPath } = record;
    const stats = fs.statSync(conversationPath, { throwIfNoEntry: false });
    if (!stats) return this.#standIn(record);
    const copy = KeptCopy.of(home, record);
    const [notes, stamp] = [copy.notes, [conversationPath, stats.ino, stats.size, stats.mtimeMs].join()];
    // The agent may have deleted only a subagent's file.
    copy.catchUp();
    if (notes?.stamp === stamp && copy.follows(conversationPath)) return this.#mendPast(record, copy);
    const { files } = historyOf(agents.adapter(record.adapter));
    if (!files) return;
    const companions = await files.saved.companions(conversationPath, conversationId);
    const trees = files.saved.trees(record.homeVariables);
    const { root = conversationPath } = trees.find((tree) => isInside(tree.root, conversationPath)) ?? trees[0] ?? {};
    await copy.take([...companions, conversationPath], dirname(root));
    copy.note({ record: { ...record, conversationPath }, stamp, isRenamed: isRenamed || notes?.isRenamed });
  }

  /** For a conversation whose file may be gone. A running agent goes on writing to its own, so that one gets it back. */
  #standIn(record: SessionRecord): void {
    const { records, home } = this.#core;
    if (!record.conversationPath || isThere(record.conversationPath)) return;
    const copy = KeptCopy.of(home, record);
    const [path, live] = [copy.path, this.#core.lifecycle.get(record.id)];
    // An agent may move its file as it starts.
    if (!path || live?.state === "starting") return;
    copy.catchUp();
    if (live) return copy.putBack(copy.lost(), { asNew: true });
    this.#moveTo(record, path, true);
    records.publish(records.get(record.id));
  }

  /** A conversation that goes on from an earlier file cannot be read without that. */
  #mendPast({ adapter, conversationPath = "" }: SessionRecord, copy: KeptCopy): void {
    const earlierParts = historyOf(this.#core.agents.adapter(adapter)).files?.format.earlierParts;
    if (!earlierParts || copy.lost().length === 0) return;
    const needed = earlierParts(copy.path ?? "").map(({ path }) => copy.originalOf(path));
    const lost = copy.lost(earlierParts(conversationPath).map(({ path }) => path));
    copy.putBack(needed.filter((path) => lost.includes(path)));
  }

  #letGo(record: SessionRecord): void {
    const copy = KeptCopy.of(this.#core.home, record);
    const { path } = copy;
    if (path && (record.isOnlyCopy || !isThere(record.conversationPath ?? ""))) {
      copy.putBack(copy.lost());
      this.#moveTo(record, copy.originalOf(path), false);
    }
    copy.remove();
    if (path) this.#reindex(path);
  }

  #moveTo({ id }: SessionRecord, path: string, isOnlyCopy: boolean): void {
    this.#core.records.table.files.set(id, path, isOnlyCopy);
    this.#reindex(path);
  }

  /** CodeTap names tasks and reviews itself, so such a name does not mean that the user wants to keep them. */
  #isWanted(record: SessionRecord, isRenamed: boolean): boolean {
    const { home } = this.#core;
    if (record.labels.pinned || record.labels.name === null) return record.labels.pinned;
    const isTask = isInside(join(fs.realpathSync.native(home.root), "worktrees"), record.cwd || "/");
    return !(isTask || record.reviewOf) || isRenamed || KeptCopy.of(home, record).notes?.isRenamed === true;
  }

  /** A copy is removed before its labels are. So a copy with no labels shows that the database has lost them. */
  #restoreRow({ notes }: KeptCopy): void {
    const { table } = this.#core.records;
    if (!notes) return;
    const { record } = notes;
    const known = table.find(record.conversationId ?? "");
    if (known && isLabelled(known)) return;
    const id = known?.id ?? (table.isTaken(record.id) ? crypto.randomUUID() : record.id);
    if (!known) table.save({ ...record, id });
    table.label(id, record.labels);
  }

  #attempt(step: () => void): void {
    try {
      step();
    } catch (error) {
      this.#failed(error);
    }
  }

  #failed(error: unknown): void {
    this.#core.log.error({ err: error }, "Could not keep a pinned or named conversation");
  }
}

function isLabelled({ labels }: SessionRecord): boolean {
  return labels.pinned || labels.name !== null;
}
