// How long a request and its answer take to pass through CodeTap, and what CodeTap costs a streamed turn.
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Rpc } from "../../src/agents/codex/rpc.ts";
import { readExchange } from "../../src/agents/opencode/exchange.ts";
import { Server } from "../../src/agents/opencode/server.ts";
import { listFolder } from "../../src/platform/files.ts";
import { editJsonc } from "../../src/platform/jsonc.ts";
import { named, READY } from "../../test/support/agents.ts";
import { Chat } from "../../test/support/chat.ts";
import { AGENTS, World } from "../../test/support/world.ts";
import { benchAcp } from "./acp.ts";
import { nextRequest, timeIn } from "./approvals.ts";
import { median, now, percentile, printTable, time } from "./measure.ts";
import { Pane } from "./pane.ts";
import { codetap } from "./subject.ts";

const MEASURED = [...AGENTS, named("opencode")];
type Measured = (typeof MEASURED)[number]["id"];

const ROUNDS = { tap: 20, key: 7, stream: 5 };
/** As a person would take. The agents ignore a key that comes at once. */
const PAUSE_MS = 700;
const LINES = 60;
/** Where an agent first says that it wants approval, if that is a hook. */
const SIGNAL_HOOKS: Partial<Record<Measured, [file: string, event: string]>> = {
  claude: [".claude/settings.json", "PermissionRequest"],
  gemini: [".gemini/settings.json", "Notification"],
};
/** For the agents that first say so to the clients of a server. */
const LISTENERS: Partial<Record<Measured, (chat: Chat, asked: () => void) => Promise<{ close(): void }>>> = {
  codex: listenToCodex,
  opencode: listenToOpenCode,
};

export async function benchLive(): Promise<void> {
  const requests = [
    [
      "Agent",
      "Signal to event",
      "95%",
      "Its dialog to event, 95%",
      "Key to command",
      "Tap to command",
      "95%",
      "A tap adds, 95%",
    ],
  ];
  const streams = [["Agent", `${LINES} streamed lines, bare`, "With CodeTap", "Slower by (target: 5%)"]];
  for (const { id, displayName } of MEASURED) {
    const world = await World.create({ agents: [id] });
    try {
      const hook = SIGNAL_HOOKS[id];
      const entry = [{ hooks: [{ type: "command", command: `date +%s%N >"$HOME/signal"` }] }];
      if (hook) editJsonc(join(world.home, hook[0]), ["hooks", hook[1]], entry);
      const chat = await Chat.start(world, id, { permissionMode: "ask" });
      await chat.say("warm");
      const pane = await Pane.open(world, world.tmux);
      streams.push([displayName, ...(await compareStreams(world, id, pane))]);
      requests.push([displayName, ...(await timeRequests(chat, id, pane))]);
      pane.close();
    } finally {
      await world.dispose();
    }
  }
  printTable(requests);
  printTable(streams);
  await benchAcp();
}

/** The agent's own pause is in both ways of answering, so their difference is ours. */
async function timeRequests(chat: Chat, id: Measured, pane: Pane): Promise<string[]> {
  const { world } = chat;
  const events = codetap(world).events();
  await once(events, "open");
  let calledAt = Infinity;
  const bystander = await LISTENERS[id]?.(chat, () => (calledAt = now()));
  const times = { event: [] as number[], drawn: [] as number[], tap: [] as number[], key: [] as number[] };
  for (let round = 0; round < ROUNDS.tap + ROUNDS.key; round++) {
    const waits = Promise.all([pane.draws(/1\. Yes|Allow once/), nextRequest(events)]);
    await chat.send(`run:date +%s%N > ran-${round}`);
    const [drawnAt, request] = await waits;
    await sleep(PAUSE_MS);
    const hookedAt = SIGNAL_HOOKS[id] ? await timeIn(join(world.home, "signal")) : calledAt;
    times.event.push(request.at - Math.min(drawnAt, hookedAt));
    times.drawn.push(request.at - drawnAt);

    const way = round % 4 === 1 ? "key" : "tap";
    const answeredAt = now();
    await (way === "key" ? pane.press("Enter") : world.api.answer(request.id, { option: "allow" }));
    await sleep(PAUSE_MS);
    times[way].push((await timeIn(join(chat.cwd, `ran-${round}`))) - answeredAt);
    await chat.until("idle");
  }
  bystander?.close();
  events.close();
  const [key, slowTap] = [median(times.key), percentile(times.tap, 95)];
  const event = [median(times.event), percentile(times.event, 95), percentile(times.drawn, 95)];
  return [...event, key, median(times.tap), slowTap, slowTap - key].map(time);
}

/** Its app-server sends each request to every client of the thread. */
async function listenToCodex(chat: Chat, asked: () => void): Promise<Rpc> {
  const { run, launches } = chat.world.paths;
  const rpc = await Rpc.open(join(run, `${listFolder(launches)[0]}.sock`), {
    message: (_method, _params, requestId) => requestId !== undefined && asked(),
    closed: () => undefined,
  });
  await rpc.call("thread/resume", { threadId: (await chat.session()).conversationId, excludeTurns: true });
  return rpc;
}

async function listenToOpenCode({ world, cwd }: Chat, asked: () => void): Promise<Server> {
  const { launches } = world.paths;
  const server = new Server(readExchange(join(launches, listFolder(launches)[0]!), "server")!, cwd);
  await server.listen(
    ({ type }) => type === "permission.asked" && asked(),
    () => undefined,
  );
  return server;
}

/** From Enter to the last line on the screen, in turns. */
async function compareStreams(world: World, id: Measured, ours: Pane): Promise<string[]> {
  const desk = await world.terminal([id], { cwd: await world.project() });
  await desk.waitFor(READY[id]);
  const bare = await Pane.open(world, desk.tmux);
  const times: [number[], number[]] = [[], []];
  // Each round has a last word of its own, since the round before is still on the screen.
  for (let round = 0; round <= ROUNDS.stream; round++) {
    for (const [index, pane] of [bare, ours].entries()) {
      await sleep(PAUSE_MS);
      await pane.paste(`slow:${LINES + round}`);
      await sleep(PAUSE_MS);
      const [drawn, start] = [pane.draws(new RegExp(`w${LINES + round}\\b`)), now()];
      await pane.press("Enter");
      times[index]?.push((await drawn) - start);
    }
  }
  bare.close();
  await desk.close();
  const [without, withUs] = [median(times[0].slice(1)), median(times[1].slice(1))];
  return [time(without), time(withUs), `${(100 * (withUs / without - 1)).toFixed(1)}%`];
}
