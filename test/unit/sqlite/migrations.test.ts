import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openStore } from "../../../src/core/store/store.ts";
import { sha256 } from "../../../src/platform/secrets.ts";
import { Database } from "../../../src/platform/sqlite/database.ts";
import { MIGRATIONS } from "../../../src/platform/sqlite/migrations.ts";
import { scratchFolder } from "../scratch.ts";

test("the migrations that were released are never edited", () => {
  expect(sha256(MIGRATIONS.slice(0, 10).join("\n"))).toBe(
    "557c3226a3163cb60316e6aa03bebd538278a48b50172963b1cee61637a96d77",
  );
});

test("what 0.1.0 held back stays held, and the agents that it left are found by their hosts", () => {
  const path = join(scratchFolder(), "codetap.db");
  const old = new Database(path, MIGRATIONS.slice(0, 10));
  const launches = {
    terminal: {},
    guest: { guest: { pid: 7, startTick: "70", socket: "/run/codex.sock" } },
    run: { headless: true, memory: { runId: "r", pid: 8, startTick: "80" } },
    "run that never began": { headless: true },
  };
  for (const [id, details] of Object.entries(launches)) {
    old.run(
      "INSERT INTO sessions (id, adapter, cwd, project, modified_at, details) VALUES (?, 'claude', '/', '/', 0, '{}')",
      id,
    );
    old.run("INSERT INTO launches VALUES (?1, ?1, ?1, ?2)", id, JSON.stringify(details));
  }
  const messages = [
    ["queued", { text: "held", held: true, reason: "The agent ended first" }],
    ["sent", { text: "typed", triedAt: 5 }],
    ["queued", { text: "next", reason: "Waiting for the turn to end" }],
  ] as const;
  for (const [position, [state, details]] of messages.entries())
    old.run(
      "INSERT INTO messages VALUES (?, 'terminal', ?, ?, ?)",
      position,
      details.text,
      state,
      JSON.stringify(details),
    );
  old.close();

  const db = new Database(path);
  onTestFinished(() => db.close());
  const store = openStore(db);
  expect(store.launches.all().map(({ host, process }) => [host, process])).toEqual([
    [undefined, undefined],
    ["byHand", launches.guest.guest],
    ["process", { pid: 8, startTick: "80" }],
    ["process", undefined],
  ]);
  expect(store.holds.of("terminal")).toEqual([{ owner: "ended", reason: "The agent ended first", scope: "earlier" }]);
  expect(store.messages.heldBy("terminal", "ended")).toMatchObject([{ id: "held" }]);
  expect(store.messages.first("terminal", "queued", 9)).toMatchObject([{ id: "next" }]);
  expect(store.messages.tried("terminal")).toMatchObject([{ id: "typed", triedAt: 5 }]);
  expect(store.messages.extent("terminal")).toMatchObject({ count: 3, characters: 13 });
});
