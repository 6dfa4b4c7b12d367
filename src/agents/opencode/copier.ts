import fs from "node:fs";
import { dirname, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { z } from "zod";
import { Alarm, Serial } from "../../platform/async.ts";
import { filesUnder, parseJson, readText, removeIfEmpty, writeAtomic } from "../../platform/files.ts";
import type { Env } from "../../platform/home.ts";
import { digestOf } from "../../platform/home.ts";
import { readOnly } from "../../platform/sqlite/database.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { Copying } from "../conversation/history.ts";
import { watchFile } from "../conversation/watch.ts";
import { copyPath, updateCopy } from "./copies.ts";
import { type SessionRow, sessionsIn } from "./database.ts";
import { databasePath } from "./paths.ts";

const GATHER_MS = 400;
/** Times are in milliseconds, so a row that has just changed can change again with no sign. */
const SETTLED_MS = 50;
const Stamps = z.record(z.string(), z.string()).catch({});

/** Keeps the copies of all the conversations in one home up with its database, whoever writes to that. */
export class Copier implements Copying {
  readonly first: Promise<void> | undefined;
  readonly #env: Env;
  readonly #folder: string;
  readonly #failed: (error: unknown) => void;
  readonly #passes = new Serial();
  readonly #gather = new Alarm(() => void this.#pass());
  readonly #unwatch: () => void;
  /** By conversation, what its row said when it was last copied. */
  #stamps: Record<string, string> | undefined;
  #seen = "";
  #fault = "";
  #isClosed = false;

  constructor(env: Env, folder: string, failed: (error: unknown) => void) {
    this.#env = env;
    this.#folder = folder;
    this.#failed = failed;
    this.#unwatch = watchFile(`${databasePath(env)}-wal`, () => {
      if (!this.#gather.isSet && this.#seen !== this.#look()) this.#gather.set(GATHER_MS);
    });
    if ([databasePath(env), folder].some((path) => fs.existsSync(path))) this.first = this.#pass();
    else this.#seen = this.#look();
  }

  close(): void {
    this.#isClosed = true;
    this.#gather.stop();
    this.#unwatch();
  }

  #look(): string {
    const database = databasePath(this.#env);
    const stats = [database, `${database}-wal`].map(
      (path) => fs.existsSync(path) && fs.statSync(path, { throwIfNoEntry: false }),
    );
    return stats.map((one) => one && `${one.size} ${one.mtimeMs}`).join();
  }

  #pass(): Promise<void> {
    return this.#passes.run(() => this.#copyAll()).catch((error: unknown) => this.#note(error));
  }

  async #copyAll(): Promise<void> {
    const store = { database: databasePath(this.#env), folder: this.#folder };
    this.#seen = this.#look();
    const sessions = fs.existsSync(store.database) ? readOnly(store.database, sessionsIn) : [];
    const byId = new Map(sessions.map((session) => [session.id, session]));
    const pathOf = (session: SessionRow): string => copyPath(store.folder, session, (id) => byId.get(id));
    const stampsPath = join(store.folder, "stamps.json");
    const isFirst = !this.#stamps;
    const before = (this.#stamps ??= Stamps.parse(parseJson(readText(stampsPath))));
    if (isFirst || Object.keys(before).some((id) => !byId.has(id))) this.#removeAllBut(new Set(sessions.map(pathOf)));
    const stamps: Record<string, string> = {};
    for (const session of sessions) {
      const stamp = digestOf(JSON.stringify(session));
      stamps[session.id] = stamp;
      if (before[session.id] === stamp && (!isFirst || fs.existsSync(pathOf(session)))) continue;
      await setImmediate();
      if (this.#isClosed) return;
      try {
        updateCopy(store, session.id);
        if (Math.abs(Date.now() - (session.activeAt ?? 0)) < SETTLED_MS) stamps[session.id] = this.#seen = "";
      } catch (error) {
        stamps[session.id] = "";
        this.#note(error);
      }
    }
    this.#stamps = stamps;
    if (JSON.stringify(stamps) !== JSON.stringify(before)) writeAtomic(stampsPath, JSON.stringify(stamps));
  }

  /** What the user has deleted in OpenCode goes here too. */
  #removeAllBut(kept: Set<string>): void {
    for (const path of filesUnder(this.#folder).filter((one) => one.endsWith(".jsonl") && !kept.has(one))) {
      fs.rmSync(path, { force: true });
      if (dirname(path) !== this.#folder) removeIfEmpty(dirname(path));
    }
  }

  /** The next beat of the watch tries again. */
  #note(error: unknown): void {
    this.#seen = "";
    if (/locked|busy/i.test(messageOf(error))) return;
    if (this.#fault !== messageOf(error)) this.#failed(error);
    this.#fault = messageOf(error);
  }
}
