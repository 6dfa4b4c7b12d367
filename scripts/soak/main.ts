// Numbered messages, limits, trims, moves, restores and tasks through the real CLIs, while the daemon is killed and the link is cut.
// Usage: npm run soak [-- --messages N --tasks N --moves N --restores N --kills N --seed N]
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { z } from "zod";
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
import { RestoreLane } from "./restore-lane.ts";
import { TaskLane } from "./task-lane.ts";

/** Claude Code goes on up to two minutes after a reset. */
const STALL_MS = 360_000;
const NOT_FAULTS = ["messages", "approvals", "limits", "trims", "tasks", "moves", "restores", "undone", "forced"];

const Count = z.coerce.number().int().nonnegative();
const Options = z.object({
  messages: Count.default(1000),
  tasks: Count.default(30),
  moves: Count.default(30),
  restores: Count.default(30),
  kills: Count.default(50),
  seed: Count.default(1),
});
const { values } = parseArgs({
  options: Object.fromEntries(Object.keys(Options.shape).map((name) => [name, { type: "string" }])),
});
const parsed = Options.safeParse(values);
if (!parsed.success) throw new Error(`Each option takes a whole number.\n${z.prettifyError(parsed.error)}`);
const { messages, tasks, moves, restores, kills, seed } = parsed.data;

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
  const restoreLane = new RestoreLane(world, api, restores);
  const readModelLog = (): void => {
    for (const request of world.model.requests.splice(0))
      if (!moveLane.hear(request) && !taskLane.hear(request) && !restoreLane.hear(request))
        lanes.find(({ id }) => id === request.agent)?.lane.hear(request);
    world.model.sideRequests.length = 0;
  };

  // Each kill waits for one lane in turn to reach its moment, so that the quick agents meet their share of them.
  const random = seeded(seed);
  // A move or a restore takes seconds, so its kill may come that much later.
  const paced = [
    { id: "moves", lane: moveLane, share: moves, spreadMs: 3000 },
    { id: "restores", lane: restoreLane, share: restores, spreadMs: 3000 },
    { id: "tasks", lane: taskLane, share: tasks, spreadMs: 3000 },
    ...lanes.map((one) => ({ ...one, spreadMs: 400 })),
  ];
  const moments = Array.from({ length: kills }, (_, index) => paced[index % paced.length] ?? [])
    .flat()
    .map(({ lane, share, spreadMs }) => ({ lane, after: random() * 0.97 * share, delay: random() * spreadMs }));
  const running = new Map(paced.map((one) => [one, { done: 0, at: Date.now() }]));
  let killed = 0;
  const broken: string[] = [];
  /** The other lanes go on, so that one run can show more than one fault. */
  const giveUp = (one: (typeof paced)[number], why: unknown): void => {
    if (!running.delete(one)) return;
    broken.push(one.id);
    console.error(`The lane of ${one.id} has failed after ${one.lane.done}, in ${world.home}:`, why);
    for (const moment of moments.filter(({ lane }) => lane === one.lane)) {
      const heir = [...running.keys()].at(-1);
      if (heir)
        [moment.lane, moment.after] = [heir.lane, heir.lane.done + random() * 0.97 * (heir.share - heir.lane.done)];
    }
  };
  for (const one of paced)
    one.lane.run().then(
      () => running.delete(one),
      (error: unknown) => giveUp(one, error),
    );
  for (;;) {
    readModelLog();
    const due = moments.findIndex(({ lane, after }) => lane.done >= after);
    if (due >= 0) {
      await sleep(moments.splice(due, 1)[0]?.delay);
      await world.killDaemon();
      await world.startDaemon();
      const done = paced.map(({ id, lane }) => `${id} ${lane.done}`).join(", ");
      console.log(`Kill ${++killed} of ${kills}, after ${Math.round((Date.now() - started) / 1000)} s; done: ${done}`);
    } else if (running.size === 0) break;
    for (const [one, { done, at }] of running) {
      if (one.lane.done > done) running.set(one, { done: one.lane.done, at: Date.now() });
      else if (Date.now() - at > STALL_MS) giveUp(one, `It has stalled. ${"step" in one.lane ? one.lane.step : ""}`);
    }
    await sleep(50);
  }
  if (broken.length > 0) console.error(await world.diagnose());
  readModelLog();
  link.close();

  const audits = await Promise.all(lanes.map(async ({ id, lane }) => [id, await lane.audit()] as const));
  const others = [await taskLane.audit(), await moveLane.audit(), restoreLane.audit()];
  const errors = readFileSync(join(world.codetapHome, "daemon.log"), "utf8")
    .split("\n")
    .filter((line) => line.includes('"level":50'));
  const clean =
    errors.length + broken.length === 0 &&
    [...others, ...audits.map(([, audit]) => audit)].every((audit) =>
      Object.entries(audit).every(([name, value]) => NOT_FAULTS.includes(name) || value === 0),
    );
  console.table(Object.fromEntries(audits));
  for (const audit of others) console.table([audit]);
  for (const line of errors) console.log(line);
  console.log(
    `${clean ? "Clean" : "NOT CLEAN"}: seed ${seed}, ${killed} kills, ${link.cuts()} cut connections, ${Math.round((Date.now() - started) / 1000)} s`,
  );
  return clean;
}
