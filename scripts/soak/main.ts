// Numbered messages, limits, trims, moves and tasks through the real CLIs, while the daemon is killed and the link is cut.
// Usage: npm run soak [-- --messages N --tasks N --moves N --kills N --seed N]
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { Api } from "../../src/clients/api/api.ts";
import { Chat } from "../../test/support/chat.ts";
import { SUBSCRIBER } from "../../test/support/homes.ts";
import { tcpTransport } from "../../test/support/transport.ts";
import { World } from "../../test/support/world.ts";
import { SOAKED } from "./agents.ts";
import { startBadLink } from "./bad-link.ts";
import { Lane } from "./lane.ts";
import { MoveLane } from "./move-lane.ts";
import { seeded } from "./random.ts";
import { TaskLane } from "./task-lane.ts";

/** Claude Code goes on up to two minutes after a reset. */
const STALL_MS = 240_000;
const NOT_FAULTS = ["messages", "approvals", "unconfirmed", "limits", "trims", "tasks", "moves"];

const option = (fallback: number) => ({ type: "string", default: String(fallback) }) as const;
const { values } = parseArgs({
  options: { messages: option(1000), tasks: option(30), moves: option(30), kills: option(50), seed: option(1) },
});
const numbers = [values.messages, values.tasks, values.moves, values.kills, values.seed].map(Number);
const [messages = 0, tasks = 0, moves = 0, kills = 0, seed = 0] = numbers;
if (!numbers.every(Number.isSafeInteger))
  throw new Error("--messages, --tasks, --moves, --kills and --seed take whole numbers");

const world = await World.create({ agents: SOAKED.map(({ id }) => id), env: SUBSCRIBER });
process.once("SIGINT", () => void world.dispose().finally(() => process.exit(130)));
try {
  process.exitCode = (await soak()) ? 0 : 1;
} catch (error) {
  const state = await Promise.all([world.api.activeSessions(), world.api.requests()]).catch(String);
  console.error(error, await world.diagnose(), JSON.stringify(state));
  process.exitCode = 1;
} finally {
  await world.dispose();
  process.exit();
}

async function soak(): Promise<boolean> {
  const started = Date.now();
  const link = await startBadLink(Number(world.env.CODETAP_PORT), seeded(seed + 1));
  const { token } = await world.apiWith().pair((await world.api.createPairing()).code);
  const api = new Api(tcpTransport(link.url, () => token));
  const lanes = await Promise.all(
    SOAKED.map(async ({ id }, index) => {
      const share = Math.floor((messages + index) / SOAKED.length);
      return { id, lane: new Lane(await Chat.start(world, id), api, share, seeded(seed + 2 + index)), share };
    }),
  );
  const taskLane = new TaskLane(world, api, await world.project(), tasks);
  const moveLane = await MoveLane.start(world, api, moves);
  const readModelLog = (): void => {
    for (const request of world.model.requests.splice(0))
      if (!moveLane.hear(request) && !taskLane.hear(request))
        lanes.find(({ id }) => id === request.agent)?.lane.hear(request);
    world.model.sideRequests.length = 0;
  };

  // Each kill waits for one lane in turn to reach its moment, so that the quick agents meet their share of them.
  const random = seeded(seed);
  const paced: { lane: { done: number }; share: number }[] = [{ lane: moveLane, share: moves }, ...lanes];
  const moments = Array.from({ length: kills }, (_, index) => ({
    ...paced[index % paced.length],
    at: random() * 0.97,
    // A move takes seconds.
    delay: random() * (index % paced.length === 0 ? 3000 : 400),
  }));
  let [killed, progress, progressAt] = [0, 0, Date.now()];
  let finished = false;
  const work = Promise.all([taskLane.run(), moveLane.run(), ...lanes.map(({ lane }) => lane.run())]).finally(
    () => (finished = true),
  );
  work.catch(() => {});
  for (;;) {
    readModelLog();
    const due = moments.findIndex(({ lane, share = 0, at }) => (lane?.done ?? 0) >= at * share);
    if (due >= 0) {
      await sleep(moments.splice(due, 1)[0]?.delay);
      await world.killDaemon();
      await world.startDaemon();
      console.log(
        `Kill ${++killed} of ${kills}; done: ${lanes.map(({ id, lane }) => `${id} ${lane.done}`).join(", ")}, tasks ${taskLane.done}, moves ${moveLane.done}`,
      );
    } else if (finished) break;
    const done = lanes.reduce((sum, { lane }) => sum + lane.done, taskLane.done + moveLane.done);
    if (done > progress) [progress, progressAt] = [done, Date.now()];
    if (Date.now() - progressAt > STALL_MS) throw new Error(`Stalled after ${done} messages`);
    await sleep(20);
  }
  await work;
  readModelLog();
  link.close();

  const audits = await Promise.all(lanes.map(async ({ id, lane }) => [id, await lane.audit()] as const));
  const [taskAudit, moveAudit] = [await taskLane.audit(), await moveLane.audit()];
  const errors = readFileSync(join(world.codetapHome, "daemon.log"), "utf8")
    .split("\n")
    .filter((line) => line.includes('"level":50'));
  const clean =
    errors.length === 0 &&
    [taskAudit, moveAudit, ...audits.map(([, audit]) => audit)].every((audit) =>
      Object.entries(audit).every(([name, value]) => NOT_FAULTS.includes(name) || value === 0),
    );
  console.table(Object.fromEntries(audits));
  console.table([taskAudit]);
  console.table([moveAudit]);
  for (const line of errors) console.log(line);
  console.log(
    `${clean ? "Clean" : "NOT CLEAN"}: seed ${seed}, ${killed} kills, ${link.cuts()} cut connections, ${Math.round((Date.now() - started) / 1000)} s`,
  );
  return clean;
}
