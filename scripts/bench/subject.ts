import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "ws";
import { removeDatabase } from "../../src/platform/sqlite/database.ts";
import type { World } from "../../test/support/world.ts";
import { timed } from "./measure.ts";

/** A server that shows saved conversations. Replies are given as text, for the benchmark to check. */
export interface Subject {
  url: string;
  spawn(): ChildProcess;
  forgetIndex(): void;
  /** Answers with how many there are, once the list is complete. */
  listed(): Promise<number>;
  searchable(): Promise<unknown>;
  lastPage(conversationId: string): Promise<string>;
  search(word: string): Promise<string>;
  events(): WebSocket;
}

export function codetap(world: World): Subject {
  const { api, paths, url } = world;
  return {
    url,
    spawn: () => world.sandbox.spawn([...world.codetap, "serve"], "ignore"),
    forgetIndex() {
      // The sessions go too, since the list is made of them.
      for (const path of [paths.index, paths.database, paths.spare]) removeDatabase(path);
    },
    listed: () => api.history("listed").then(async () => (await api.sessions()).total),
    searchable: () => api.history("indexed"),
    lastPage: async (id) => JSON.stringify(await api.items(id, { limit: 20 })),
    search: async (q) => JSON.stringify(await api.sessions({ q })),
    events() {
      const authorization = `Bearer ${fs.readFileSync(paths.ownerToken, "utf8").trim()}`;
      return new WebSocket(`${url.replace("http", "ws")}/api/events`, { headers: { authorization } });
    },
  };
}

export function health({ url }: Subject): Promise<number> {
  return timed(async () => (await fetch(`${url}/health`)).text());
}

/** Starts it, waits for its first answer, and ends it after the work. */
export async function whileRunning<T>(
  subject: Subject,
  work: (pid: number, startedAt: number) => Promise<T>,
): Promise<T> {
  const startedAt = performance.now();
  const child = subject.spawn();
  const exited = once(child, "exit");
  try {
    while (!(await health(subject).catch(() => 0))) {
      if (child.exitCode !== null) throw new Error(`The server at ${subject.url} ended with ${child.exitCode}`);
      await sleep(10);
    }
    return await work(child.pid ?? 0, startedAt);
  } finally {
    child.kill();
    await exited;
  }
}

export function mustHold(reply: string, text: string): void {
  if (!reply.includes(text)) throw new Error(`The reply lacks "${text}": ${reply.slice(0, 300)}`);
}
