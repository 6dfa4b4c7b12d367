// What CodeTap takes of a machine while many sessions and clients wait.
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { listProcesses } from "../../src/platform/processes.ts";
import { Chat } from "../../test/support/chat.ts";
import { processesOf } from "../../test/support/processes.ts";
import { REPOSITORY } from "../../test/support/programs.ts";
import { AGENTS, World } from "../../test/support/world.ts";
import { cpuOf, descendantsOf, ownMemoryOf, printTable, sharedOutMemoryOf } from "./measure.ts";
import { codetap } from "./subject.ts";

const SESSIONS_EACH = 4;
const CLIENTS = 50;
/** V8 collects what the turns left behind within this. */
const SETTLE_MS = 60_000;
const IDLE_MS = 60_000;

export async function benchIdle(): Promise<void> {
  const world = await World.create();
  try {
    const clients = Array.from({ length: CLIENTS }, () => codetap(world).events());
    await Promise.all(clients.map((client) => once(client, "open")));
    for (const { id } of AGENTS) {
      for (let count = 0; count < SESSIONS_EACH; count++) await (await Chat.start(world, id)).say("hello");
    }
    await sleep(SETTLE_MS);
    const { pid } = await world.api.daemon();
    const tmux = Number(await world.tmux.run(["display-message", "-p", "#{pid}"]));
    const before = [cpuOf(pid), cpuOf(tmux)] as const;
    await sleep(IDLE_MS);
    const own = await ownProcesses(world, pid);
    const mib = (pids: number[], of = (one: number): number => ownMemoryOf(one, "VmRSS")): string =>
      `${pids.reduce((sum, one) => sum + of(one), 0).toFixed(0)} MiB`;
    const all = Object.values(own).flat();
    const share = (ms: number): string => `${((100 * ms) / IDLE_MS).toFixed(2)}% of a core`;
    printTable([
      [`${SESSIONS_EACH * AGENTS.length} live sessions, ${CLIENTS} clients`, "", "Target"],
      ...Object.entries(own).map(([kind, pids]) => [`Memory: ${kind} (${pids.length})`, mib(pids), ""]),
      ["Memory in all", mib(all), "120 MiB"],
      ["The same, with shared pages divided (PSS)", mib(all, sharedOutMemoryOf), ""],
      ["The daemon's idle CPU", share(cpuOf(pid) - before[0]), "0.3%"],
      ["The tmux server's", share(cpuOf(tmux) - before[1]), ""],
      ["Installed size", `${(installedBytes() / 1e6).toFixed(0)} MB`, "60 MB"],
    ]);
    for (const client of clients) client.close();
  } finally {
    await world.dispose();
  }
}

/** Whatever the daemon started but the tmux server, and whatever runs a file of the build or a launch's script. */
async function ownProcesses(world: World, daemon: number): Promise<Record<string, number[]>> {
  const [below, inWorld] = [descendantsOf(daemon), processesOf(world.home)];
  const isOurs = (command: string): boolean =>
    command.includes(join(REPOSITORY, "dist")) || command.startsWith(`/bin/sh ${world.paths.launches}`);
  const helpers = (await listProcesses()).filter(
    ({ pid, command }) => pid !== daemon && (below.includes(pid) || (inWorld.includes(pid) && isOurs(command))),
  );
  const clients = helpers.filter(({ command }) => command.includes(" attach-session "));
  return {
    "the daemon": [daemon],
    "its tmux clients": clients.map(({ pid }) => pid),
    "other helpers": helpers.filter((one) => !clients.includes(one)).map(({ pid }) => pid),
  };
}

/** The build, and every package that is not only for development. */
function installedBytes(): number {
  const lock = fs.readFileSync(join(REPOSITORY, "package-lock.json"), "utf8");
  const { packages } = JSON.parse(lock) as { packages: Record<string, { dev?: true }> };
  const folders = Object.entries(packages).flatMap(([path, { dev }]) => (dev ? [] : path || "dist"));
  return folders
    .filter((folder) => fs.existsSync(join(REPOSITORY, folder)))
    .flatMap((folder) => fs.readdirSync(join(REPOSITORY, folder), { recursive: true, withFileTypes: true }))
    .reduce((sum, entry) => sum + (entry.isFile() ? fs.statSync(join(entry.parentPath, entry.name)).size : 0), 0);
}
