// An agent with no terminal has no desk to compare with, so its floor is a bare ACP client on its pipes.
import { once } from "node:events";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { client, ndJsonStream } from "@agentclientprotocol/sdk";
import { type Entry, logPath } from "../../src/agents/acp/relay/wire.ts";
import { localLink } from "../../src/clients/api/local.ts";
import { listFolder, readText } from "../../src/platform/files.ts";
import { signalProcess } from "../../src/platform/programs.ts";
import { named } from "../../test/support/agents.ts";
import { Chat } from "../../test/support/chat.ts";
import { World } from "../../test/support/world.ts";
import { nextRequest, timeIn } from "./approvals.ts";
import { median, now, ownMemoryOf, percentile, printTable, time } from "./measure.ts";
import { codetap } from "./subject.ts";

const AGENT = named("copilot");
const ROUNDS = { approval: 20, stream: 5 };
const PAUSE_MS = 700;
const LINES = 60;

/** One way of talking to the agent. */
interface Way {
  /** From the answer to the command's start. */
  allow(prompt: string, file: string): Promise<number>;
  /** From the prompt to its last word. */
  stream(lines: number): Promise<number>;
  close(): void;
}

export async function benchAcp(): Promise<void> {
  const world = await World.create({ agents: [AGENT.id] });
  try {
    const chat = await Chat.start(world, AGENT.id, { permissionMode: "ask" });
    const toEvent: number[] = [];
    const ways = [await bare(world, chat.cwd), await throughUs(chat, toEvent)];
    const inTurns = async (
      rounds: number,
      measure: (way: Way, round: number) => Promise<number>,
    ): Promise<number[][]> => {
      const times = ways.map((): number[] => []);
      for (let round = 0; round <= rounds; round++)
        for (const [index, way] of ways.entries())
          times[index]?.push(await sleep(PAUSE_MS).then(() => measure(way, round)));
      // The first round warms up.
      return times.map((all) => all.slice(1));
    };
    const file = join(chat.cwd, "ran");
    const [answer = [], tap = []] = await inTurns(ROUNDS.approval, (way) => way.allow("run:date +%s%N > ran", file));
    const [without = 0, withUs = 0] = (await inTurns(ROUNDS.stream, (way, round) => way.stream(LINES + round))).map(
      median,
    );
    const relay = ownMemoryOf((await chat.session()).pid ?? 0, "VmRSS");
    for (const way of ways) way.close();
    printTable([
      [`${AGENT.displayName} over ACP`, "Median", "95%"],
      ["Request to event", time(median(toEvent)), time(percentile(toEvent, 95))],
      ["A bare client's answer to command", time(median(answer)), time(percentile(answer, 95))],
      ["Tap to command", time(median(tap)), time(percentile(tap, 95))],
      [`${LINES} streamed lines, bare`, time(without), ""],
      ["With CodeTap", `${time(withUs)}, ${(100 * (withUs / without - 1)).toFixed(1)}% more`, ""],
      ["The relay's memory", `${Math.round(relay)} MiB`, ""],
    ]);
  } finally {
    await world.dispose();
  }
}

async function bare(world: World, cwd: string): Promise<Way> {
  const { stdin, stdout, pid = 0 } = world.sandbox.spawn([AGENT.id, "--acp"], "pipe");
  if (!stdin || !stdout) throw new Error("The agent has no pipes");
  let [text, heardAt, answeredAt] = ["", 0, 0];
  const { agent } = client()
    .onNotification("session/update", ({ params: { update } }) => {
      if (update.sessionUpdate !== "agent_message_chunk" || update.content.type !== "text") return;
      [text, heardAt] = [update.content.text, now()];
    })
    .onRequest("session/request_permission", async ({ params: { options } }) => {
      await sleep(PAUSE_MS);
      answeredAt = now();
      return {
        outcome: { outcome: "selected", optionId: options.find(({ kind }) => kind === "allow_once")!.optionId },
      };
    })
    .connect(ndJsonStream(Writable.toWeb(stdin), Readable.toWeb(stdout) as ReadableStream<Uint8Array>));
  await agent.request("initialize", { protocolVersion: 1 });
  const { sessionId } = await agent.request("session/new", { cwd, mcpServers: [] });
  const say = (words: string): Promise<unknown> =>
    agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text: words }] });
  return {
    allow: (prompt, file) => say(prompt).then(async () => (await timeIn(file)) - answeredAt),
    async stream(lines) {
      const start = now();
      await say(`slow:${lines}`);
      if (!text.endsWith(`w${lines}`)) throw new Error(`The reply ended in "${text}"`);
      return heardAt - start;
    },
    close: () => void signalProcess(-pid, "SIGKILL"),
  };
}

async function throughUs(chat: Chat, toEvent: number[]): Promise<Way> {
  const { world } = chat;
  const [events, link] = [codetap(world).events(), localLink(world.paths)];
  await once(events, "open");
  const watcher = await link;
  watcher.watch(chat.id);
  const askedAt = (): number => {
    const log = readText(logPath(join(world.paths.launches, listFolder(world.paths.launches)[0] ?? ""))) ?? "";
    const entries = log
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line) as Entry);
    return entries.findLast(({ type }) => type === "asked")?.at ?? NaN;
  };
  return {
    async allow(prompt, file) {
      const [request] = await Promise.all([nextRequest(events), chat.send(prompt)]);
      toEvent.push(request.at - askedAt());
      await sleep(PAUSE_MS);
      const answeredAt = now();
      await world.api.answer(request.id, { option: "allow" });
      await sleep(PAUSE_MS);
      await chat.until("idle");
      return (await timeIn(file)) - answeredAt;
    },
    async stream(lines) {
      const start = now();
      const shown = new Promise<number>((resolve) => {
        const stop = watcher.subscribe(() => {
          const last = watcher.view.timelines[chat.id]?.items.at(-1);
          if (last?.kind === "assistant" && last.text.endsWith(`w${lines}`)) resolve((stop(), now()));
        });
      });
      await chat.send(`slow:${lines}`);
      return (await shown.finally(() => sleep(PAUSE_MS))) - start;
    },
    close: () => (events.close(), watcher.close()),
  };
}
