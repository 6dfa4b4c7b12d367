import { once } from "node:events";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Saved } from "../../test/history/saved.ts";
import { World } from "../../test/support/world.ts";
import {
  BIG_LAST_TEXT,
  type MadeHistory,
  makeBig,
  makeBigDocument,
  makeHistory,
  PLANTED_WORD,
} from "./make-history.ts";
import { flushDisk, median, medianOf, memoryOf, printTable, time, timed, worstOf } from "./measure.ts";
import { cloudCli } from "./peer.ts";
import { codetap, health, mustHold, type Subject, whileRunning } from "./subject.ts";

const BIG_BYTES = 100e6;
const STARTS = 5;
const ROUNDS = 3;
const EVENTS = 10;
/** The peer looks for changes this often, so its appends are spread over that time. */
const PEER_POLL_MS = 6000;
const IDLE_MS = 30_000;

/** The name of each figure, and how many times smaller than the peer's it should be. */
const FIGURES = {
  list: ["Start to complete list, no index yet", 20],
  open: ["Last page of the 100 MB conversation, first time", 40],
  reopen: ["The same, after an append", 40],
  search: ["Search, once indexed", 30],
  event: ["Appended line to WebSocket event", 100],
  health: ["Worst `/health` while indexing", 5],
  idle: ["Memory, idle", 1 / 0.8],
  peak: ["Memory, peak", 1 / 0.25],
} as const;
type Figures = Record<keyof typeof FIGURES | "listed" | "indexed", number>;

export async function benchHistory(withPeer: boolean): Promise<void> {
  const world = await World.create({ agents: [], start: false });
  try {
    const made = makeHistory(world.home, 5000, BIG_BYTES);
    flushDisk();
    const ours = await measure(codetap(world), made, 0);
    if (ours.listed !== made.all.length) throw new Error(`${ours.listed} of ${made.all.length} were listed`);
    const peer = withPeer ? await measure(await cloudCli(world), made, PEER_POLL_MS) : undefined;
    printTable([
      ["", "CodeTap", ...(peer ? ["CloudCLI", "Ratio", "Target", ""] : [])],
      ...(Object.keys(FIGURES) as (keyof typeof FIGURES)[]).map((key) => row(key, ours, peer)),
      ["Conversations listed", `${ours.listed}`, ...(peer ? [`${peer.listed}`, "", "", ""] : [])],
    ]);
    printTable([
      ["", "CodeTap"],
      ["Start to complete search, no index yet", time(ours.indexed)],
      ...(await harderCases(world, made)),
    ]);
  } finally {
    await world.dispose();
  }
}

function row(key: keyof typeof FIGURES, ours: Figures, peer: Figures | undefined): string[] {
  const [name, target] = FIGURES[key];
  const isMemory = key === "idle" || key === "peak";
  const show = (value: number): string => (isMemory ? `${value.toFixed(0)} MiB` : time(value));
  const ratio = (value: number): string =>
    isMemory ? `${(1 / value).toFixed(2)} of it` : `${value.toFixed(value < 20 ? 1 : 0)} ×`;
  if (!peer) return [name, show(ours[key])];
  const reached = peer[key] / ours[key];
  return [
    name,
    show(ours[key]),
    show(peer[key]),
    ratio(reached),
    ratio(target),
    reached >= target ? "met" : "**missed**",
  ];
}

async function measure(subject: Subject, { big, planted }: MadeHistory, spreadMs: number): Promise<Figures> {
  // These starts are apart from the rounds, whose samples of memory can take most of a core.
  const list = await medianOf(STARTS, () => {
    subject.forgetIndex();
    return whileRunning(subject, (_pid, startedAt) => subject.listed().then(() => performance.now() - startedAt));
  });
  const rounds: Omit<Figures, "list" | "event" | "idle">[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    subject.forgetIndex();
    const figures = await whileRunning(subject, async (pid, startedAt) => {
      const [worstHealth, peak] = [worstOf(() => health(subject)), worstOf(() => memoryOf(pid, "VmHWM"))];
      const listed = await subject.listed();
      await subject.searchable();
      const indexing = { listed, indexed: performance.now() - startedAt, health: await worstHealth() };
      const open = await timed(async () => mustHold(await subject.lastPage(big.id), BIG_LAST_TEXT));
      const reopen = await medianOf(3, () => {
        const text = appendReply(big);
        return timed(async () => mustHold(await subject.lastPage(big.id), text));
      });
      big.append(big.writer.answer(BIG_LAST_TEXT));
      await subject.searchable();
      const search = await medianOf(3, () =>
        timed(async () => mustHold(await subject.search(PLANTED_WORD), planted.id)),
      );
      return { ...indexing, open, reopen, search, peak: await peak() };
    });
    rounds.push(figures);
  }
  const middle = (key: keyof (typeof rounds)[number]): [string, number] => [
    key,
    median(rounds.map((round) => round[key])),
  ];
  const cold = Object.fromEntries((Object.keys(rounds[0] ?? {}) as (keyof (typeof rounds)[number])[]).map(middle));
  return whileRunning(subject, async (pid) => {
    await subject.listed();
    await sleep(IDLE_MS);
    const idle = memoryOf(pid, "VmRSS");
    return { ...cold, list, idle, event: await appendToEvent(subject, planted, spreadMs) } as Figures;
  });
}

function appendReply(saved: Saved): string {
  const text = `Appended at byte ${saved.bytes}.`;
  saved.append(saved.writer.answer(text).slice(0, 1));
  return text;
}

/** Until an event names the conversation. */
async function appendToEvent(subject: Subject, saved: Saved, spreadMs: number): Promise<number> {
  const socket = subject.events();
  await once(socket, "open");
  const latency = await medianOf(EVENTS, async (round) => {
    // Long enough for every event of the append before to have come.
    await sleep(1000 + (spreadMs * round) / EVENTS);
    const heard = new Promise((resolve) =>
      socket.on("message", (data: Buffer) => data.includes(saved.id) && resolve(undefined)),
    );
    return timed(() => (appendReply(saved), heard));
  });
  socket.close();
  return latency;
}

/** What the peer has no figure for. */
async function harderCases(world: World, { big }: MadeHistory): Promise<string[][]> {
  const subject = codetap(world);
  const { cwd } = big;
  const bigOnes = {
    Codex: makeBig(world.home, "codex", cwd, BIG_BYTES).id,
    "Gemini CLI log": makeBig(world.home, "gemini", cwd, BIG_BYTES).id,
    "Gemini CLI JSON file": makeBigDocument(world.home, cwd, BIG_BYTES),
  };
  return whileRunning(subject, async () => {
    const worstHealth = worstOf(() => health(subject));
    await subject.listed();
    const rows: string[][] = [];
    for (const [name, id] of Object.entries(bigOnes)) {
      rows.push([
        `Last page of 100 MB, while it is indexed: ${name}`,
        time(await timed(async () => mustHold(await subject.lastPage(id), BIG_LAST_TEXT))),
      ]);
    }
    await subject.searchable();
    rows.push(["Worst `/health` meanwhile", time(await worstHealth())]);
    for (const words of ["the", "fix test error"]) {
      const took = await medianOf(5, () => timed(async () => mustHold(await subject.search(words), "snippet")));
      rows.push([
        `Search for \`${words}\`, which ${(await world.api.sessions({ q: words })).total} conversations have`,
        time(took),
      ]);
    }
    return [...rows, ["Size of the index", `${(fs.statSync(world.paths.index).size / 1e6).toFixed(0)} MB`]];
  });
}
