import fs from "node:fs";
import { join } from "node:path";
import type { SessionRecord, SessionTable } from "../../core/api.ts";
import { ignoreDiskFull } from "../../platform/disk.ts";
import { listFolder, parseJson, readText } from "../../platform/files.ts";
import type { TaskRecord, TaskTable } from "./table.ts";

interface Rows {
  task: TaskRecord;
  session?: SessionRecord;
}

/** A file for each task, with its row and its session's, so that no damage to the database loses a task. */
export class TaskCopies {
  readonly #folder: string;
  readonly #sessions: SessionTable;

  constructor(folder: string, sessions: SessionTable) {
    this.#folder = folder;
    this.#sessions = sessions;
  }

  write(task: TaskRecord): void {
    const path = this.#pathOf(task.id);
    const text = JSON.stringify({ task, session: this.#sessions.find(task.id) } satisfies Rows);
    if (readText(path) === text) return;
    ignoreDiskFull(() => {
      fs.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      fs.writeFileSync(`${path}.new`, text, { mode: 0o600 });
      fs.renameSync(`${path}.new`, path);
    });
  }

  remove(id: string): void {
    fs.rmSync(this.#pathOf(id), { force: true });
  }

  /**
   * Puts back what the database has lost or has only from an earlier time, and copies the tasks that have no file yet.
   * Call it before the history is listed, which would give their conversations to new sessions.
   */
  restore(tasks: TaskTable): void {
    for (const name of listFolder(this.#folder).filter((one) => one.endsWith(".json"))) {
      const { task, session } = (parseJson(readText(join(this.#folder, name))) ?? {}) as Partial<Rows>;
      if (!task?.id) continue;
      const isLost = (tasks.find(task.id)?.phaseSince ?? -1) < task.phaseSince;
      if (session) this.#restoreSession(session, isLost);
      if (isLost) tasks.save(task);
    }
    for (const task of tasks.all()) this.write(task);
  }

  #restoreSession(session: SessionRecord, wasTaskLost: boolean): void {
    const known = this.#sessions.find(session.id);
    const isTaken = this.#sessions.find(session.conversationId ?? "") !== undefined;
    if (!known) this.#sessions.save(isTaken ? { ...session, conversationId: null } : session);
    if (!known || (wasTaskLost && known.labels.name === null)) this.#sessions.label(session.id, session.labels);
  }

  #pathOf(id: string): string {
    return join(this.#folder, `${id}.json`);
  }
}
