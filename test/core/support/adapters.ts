import { randomUUID } from "node:crypto";
import { dirname, join } from "node:path";
import type { Adapter, Driver, DriverContext, Launch } from "../../../src/agents/adapter.ts";
import type { JsonRecord } from "../../../src/agents/conversation/format.ts";
import { isRecord } from "../../../src/agents/conversation/lenient.ts";
import { type ForkSupport, writeRecords } from "../../../src/agents/shared/fork.ts";
import type { ContextCall, TrimFormat } from "../../../src/agents/shared/trim.ts";
import type { Host } from "../../../src/core/hosts/host.ts";
import type { Clock } from "../../../src/platform/clock.ts";
import { CodeTapError } from "../../../src/protocol/errors.ts";
import { type Model, ScriptedAgent } from "./agent.ts";
import { sleep } from "./clock.ts";

/** No terminal, no files, no modes and no facet. Its id has a hyphen, which nothing may trip over. */
export const BARE = "bare-agent";
/** It has modes, variables, a sign-in, accounts and trust in folders, and can be trimmed, forked and made a reviewer. */
export const ABLE = "able-agent";
const SIGN_IN = "Run `able login`.";

/** The processes of a test's machine, by launch. */
export class Machine {
  readonly model: Model;
  readonly agents = new Map<string, ScriptedAgent>();
  /** While this is set, the agents of an earlier daemon run but cannot be taken over. */
  isUnreachable = false;
  /** The folders that the able agent has not been told to trust. */
  readonly untrusted = new Set<string>();
  /** By their folders, between an adapter's plan and the host's start. */
  readonly #planned = new Map<string, Launch>();

  constructor(model: Model) {
    this.model = model;
  }

  /** What one daemon sees of the machine. Once that daemon is dead, none of it has any effect. */
  connect(clock: Clock, death: AbortSignal): { adapters: Adapter[]; host: Host } {
    const capabilities = {
      effort: false,
      cost: false,
      planMode: false,
      subagents: false,
      agentTeams: false,
      worktrees: false,
    };
    const bare: Adapter = {
      id: BARE,
      displayName: "Bare",
      look: { color: "#888888", mark: "b" },
      capabilities: { ...capabilities, modes: [] },
      command: "sh",
      detect: async () => "1.0.0",
      plan: async (launch) => {
        this.#planned.set(launch.folder, launch);
        return { args: [], hasNoTerminal: true };
      },
      drive: (context) => drive(this.#agentOf(context.pid), context, clock, death),
    };
    const able: Adapter = {
      ...bare,
      id: ABLE,
      displayName: "Able",
      capabilities: { ...capabilities, modes: ["ask", "careful", "edit", "yolo"] },
      readOnly: true,
      limits: { given: "Able gives one with each reply." },
      keepsUnansweredPrompt: true,
      trim: journalTrim,
      fork: forkJournal,
      trust: { has: ({ cwd }) => !this.untrusted.has(cwd) },
      signIn: {
        fix: SIGN_IN,
        check: async ({ env }) => (env.ABLE_SIGNED_OUT ? { signedIn: false, fix: SIGN_IN } : { signedIn: true }),
      },
      accounts: { homeVariable: "ABLE_HOME", overriding: /^ABLE_TOKEN$/, share: () => undefined, login: { args: [] } },
      variables: {
        markers: /^IN_ABLE$/,
        signature: { variable: "IN_ABLE", rank: 1 },
        home: ["ABLE_HOME"],
        settings: () => /^ABLE_/,
        provider: () => /^ABLE_(KEY|BASE_URL)$/,
      },
    };
    return { adapters: [bare, able], host: this.#host(clock, death) };
  }

  #agentOf(pid: number): ScriptedAgent {
    const agent = [...this.agents.values()].find((one) => one.pid === pid);
    if (!agent) throw new Error(`There is no process ${pid}`);
    return agent;
  }

  #host(clock: Clock, death: AbortSignal): Host {
    const stop = async (launchId: string): Promise<void> => {
      await sleep(clock, 5);
      this.agents.get(launchId)?.exit({ code: null, signal: "SIGTERM" });
    };
    return {
      start: async ({ stored, folder }) => {
        await sleep(clock, 5);
        const launch = this.#planned.get(folder);
        // Above any real process id.
        if (launch) this.agents.set(stored.id, new ScriptedAgent(this.model, 2 ** 23 + this.agents.size, launch));
        return undefined;
      },
      find: async ({ stored: { id } }, { isNew }) => {
        await sleep(clock, 5);
        const agent = this.agents.get(id);
        if (!agent || agent.ending) return agent?.ending ?? { code: null, reason: "It never started." };
        if (this.isUnreachable && !isNew) throw new CodeTapError("unavailable", "The agent cannot be reached.");
        const ended = agent.ended.then((ending) => (death.aborted ? new Promise<never>(() => undefined) : ending));
        return { pid: agent.pid, ended, stop: () => stop(id), release: () => undefined };
      },
      stop: ({ stored }) => stop(stored.id),
    };
  }
}

function drive(agent: ScriptedAgent, context: DriverContext, clock: Clock, death: AbortSignal): Driver {
  const { emit } = context;
  emit({ type: "conversation", id: agent.conversationId });
  // What it did while no daemon listened.
  const saved = context.conversation();
  const ids = new Set(saved?.newestPage(10_000).items.map(({ id }) => id));
  const lastEnd = saved?.turnEnds.at(-1)?.at ?? 0;
  for (const entry of agent.log) {
    if ("end" in entry && entry.end.at > lastEnd) emit({ type: "turn-ended", end: entry.end });
    if ("item" in entry && !ids.has(entry.item.id)) emit({ type: "item", item: entry.item });
  }
  agent.listener = (event) => death.aborted || emit(event);
  return {
    takesMessages: true,
    refresh: () => agent.listener?.({ type: "state", ...agent.state }),
    async send({ text, as, begin, commit }) {
      begin();
      await sleep(clock, 3);
      if (agent.isInTurn) return { outcome: "blocked", reason: "Waiting for the turn to end" };
      commit();
      await sleep(clock, 1);
      // As a real driver does, it keeps a slash from beginning a command.
      agent.take(as === "text" && text.startsWith("/") ? ` ${text}` : text);
      if (text === "/exit") throw new Error("The agent's terminal is gone");
      return { outcome: as === "command" ? "accepted" : "typed" };
    },
    hasMissed: async (_, sentAt) => agent.promptedAt < sentAt,
    async interrupt() {
      await sleep(clock, 2);
      agent.interrupt();
    },
    async cancelGoingOn() {
      await sleep(clock, 2);
      if (agent.hasDraft) throw new CodeTapError("conflict", "Its timer could not be cancelled.");
      agent.cancelGoingOn();
    },
    unfinished: async () => ({ commands: agent.unfinished, hasDraft: agent.hasDraft }),
    release: () => (agent.listener = undefined),
  };
}

/** Trims the output of the tool calls in a journal. */
const journalTrim: TrimFormat = {
  identifies: (record) => "conversationId" in record,
  objection: () => undefined,
  fixedOffsets: false,
  slots: ({ item }) =>
    isRecord(item) && item.kind === "tool"
      ? [
          {
            callId: String(item.id),
            part: "output",
            path: ["item", "output"],
            value: item.output,
            trimmed: (marker) => marker,
          },
        ]
      : [],
  createContextReader() {
    const calls: ContextCall[] = [];
    return {
      read({ item }) {
        if (isRecord(item) && item.kind === "tool")
          calls.push({ callId: String(item.id), name: "Shell", category: "shell", summary: "work" });
      },
      calls: () => calls,
    };
  },
};

const forkJournal: ForkSupport = async (original, { cwd }) => {
  const id = randomUUID();
  const path = join(dirname(original.path), `${id}.jsonl`);
  async function* records(): AsyncIterable<JsonRecord> {
    for await (const { record, offset } of original.lines())
      if (offset < original.cut.end) yield offset === 0 ? { conversationId: id, cwd } : record;
  }
  await writeRecords(path, records());
  return { id, path, companions: [] };
};
