import { existsSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { newRecord } from "../../../src/core/sessions/records.ts";
import { openStore } from "../../../src/core/store/store.ts";
import { isAlive } from "../../../src/platform/processes.ts";
import { Database } from "../../../src/platform/sqlite/database.ts";
import type { Session } from "../../../src/protocol/session.ts";
import { IS_FULL } from "../../support/agents.ts";
import { Chat } from "../../support/chat.ts";
import { json, printed } from "../../support/commands.ts";
import { testWorld } from "../../support/test-world.ts";
import { allowedTurn, IN_BACKGROUND } from "../../support/trim.ts";
import { type AgentId, MATRIX, waitFor } from "../../support/world.ts";

const DAY_MS = 24 * 3600_000;

test.runIf(IS_FULL).each(MATRIX)(
  "an idle $displayName is closed and comes back as it was, unless that would lose anything",
  async ({ id: agent }) => {
    const world = await testWorld({ agents: [...new Set([agent, "claude"] as const)] });
    const { api, sandbox } = world;
    const cwd = await world.project();
    const started = await json<Session>(world, ["new", "--adapter", agent], { cwd, env: { ONLY_HERE: "mine" } });
    const idle = new Chat(world, started.sessionId, cwd);
    // A request and a desk are the same for every agent, so the quickest will do.
    const start = (id: AgentId): Promise<Chat> => Chat.start(world, id);
    const [working, asking] = await Promise.all([start(agent), start("claude")]);
    const [drafting, watched] = await Promise.all([start(agent), start("claude")]);
    await asking.send("run:touch asked");
    await asking.request("approval");
    await allowedTurn(working, IN_BACKGROUND[agent]);
    const draft = await drafting.desk();
    await draft.type("half a thought");
    await draft.waitFor("half a thought");
    await draft.close();
    const desk = await watched.desk();
    await idle.say("before");
    await api.configure(idle.id, { permissionMode: "ask" });
    const { pid, model, permissionMode, conversationId } = await idle.session();

    // Only now, so that a slow machine closes none of them before it is set up.
    sandbox.writeFile(world.paths.config, JSON.stringify({ closeIdleAfterMinutes: 0.05 }));
    await printed(world, ["stop"]);
    await world.startDaemon();
    expect(await idle.until("saved")).not.toHaveProperty("exit");
    await waitFor("its process to end", () => !isAlive(pid!));

    await idle.send("run:touch env-$ONLY_HERE");
    await api.answer((await idle.request("approval")).id, { option: "allow" });
    // A daemon that has restarted can learn an agent's environment only from /proc.
    await waitFor("the command to run in the old environment", () =>
      idle.has(existsSync("/proc") ? "env-mine" : "env-"),
    );
    expect(idle.modelSaw("run:touch env-$ONLY_HERE")).toContain("say:before");
    expect(await idle.session()).toMatchObject({ model, permissionMode, conversationId });

    // The others have now been idle for longer than it takes to close one twice.
    await idle.until("saved");
    const live = (await api.activeSessions()).map(({ sessionId }) => sessionId);
    expect(live.toSorted()).toEqual([asking, working, drafting, watched].map(({ id }) => id).toSorted());
    await desk.close();
    await watched.until("saved");
  },
);

test("uploads go after 30 days, and backups once they and their conversation are 90 days old", async () => {
  const world = await testWorld({ agents: [], start: false });
  const aged = (days: number, ...path: string[]): string => {
    const file = join(...path, "file");
    world.sandbox.writeFile(file, "");
    const then = new Date(Date.now() - days * DAY_MS);
    utimesSync(dirname(file), then, then);
    return file;
  };
  const [uploads, trims] = [world.paths.uploads, join(world.codetapHome, "trims")];
  const copies = join(world.home, ".gemini/tmp/project/codetap-uploads");
  const going = [
    aged(31, uploads, "a/1"),
    aged(31, copies, "1"),
    aged(91, trims, "gemini-old"),
    aged(91, trims, "codex-gone"),
  ];
  const staying = [
    aged(29, uploads, "b/1"),
    aged(29, copies, "2"),
    aged(89, trims, "codex-new"),
    aged(91, trims, "gemini-in-use"),
  ];
  const db = new Database(world.paths.database);
  const store = openStore(db);
  for (const [conversationId, days] of [
    ["old", 91],
    ["in-use", 1],
  ] as const) {
    const where = { cwd: world.home, homeVariables: { HOME: world.home } };
    store.sessions.save(
      newRecord({ adapter: "gemini", conversationId, modifiedAt: Date.now() - days * DAY_MS, ...where }),
    );
  }
  db.close();

  await world.startDaemon();
  await waitFor("the old files to go", () => !going.some(existsSync));
  expect(staying.filter(existsSync)).toEqual(staying);
  expect(existsSync(join(uploads, "a"))).toBe(false);
});
