import { basename, isAbsolute } from "node:path";
import type { SessionUpdate } from "@agentclientprotocol/sdk";
import { z } from "zod";
import { isInside } from "../../platform/folders.ts";
import type { Choices, Settings } from "../../protocol/session.ts";
import { oneLine, plainText, squash } from "../../protocol/text.ts";
import type { AgentEvent, Launch } from "../adapter.ts";
import type { Answers } from "../conversation/answers.ts";
import type { Ending } from "../conversation/format.ts";
import { listOf, maybe, maybeBoolean, maybeNumber, maybeString, parse, stringField } from "../conversation/lenient.ts";
import { describeExit, endingOfError, notAcp, wordsOf } from "./failures.ts";
import { ofKind, type Option, optionsIn, withConfigOptions, withValue } from "./options.ts";
import type { Profile } from "./profile.ts";
import type { Shown } from "./prompt.ts";
import type { AgentExit, Ask, Entry } from "./relay/wire.ts";
import { type Card, formCard, permissionCard } from "./requests.ts";
import { type Stamp, TurnItems } from "./turn-items.ts";

/** What a call is for. It comes back with the call's entry in the log. */
export type Purpose =
  | { to: "greet" }
  /** `sessionId` is that of a conversation that goes on. */
  | { to: "open"; sessionId?: string; settings: Settings }
  | { to: "set"; id: string; value: string }
  | ({ to: "prompt" } & Shown);

export interface AnswerNote {
  isDenial: boolean;
  grant?: string;
  answers?: Answers;
}

/** All that outlasts a turn. The relay keeps this in place of the log entries from which it was read. */
export interface Memory {
  agent?: z.infer<typeof Greeting>;
  sessionId?: string;
  /** The settings that were asked for when the conversation was opened, until they are in force. */
  pending?: Settings;
  options: Option[];
  commands: Choices["commands"];
  /** The start of the conversation's first prompt in this process. */
  firstPrompt?: string;
  hasToldOfNoise?: boolean;
  outputTokens?: number;
  /** What the user has allowed for the session, each with the mode that it was allowed in. */
  grants?: string[];
}

const Greeting = z.object({
  protocolVersion: z.number(),
  agentCapabilities: maybe(
    z.object({
      loadSession: maybeBoolean,
      mcpCapabilities: maybe(z.object({ http: maybeBoolean })),
      promptCapabilities: maybe(z.object({ image: maybeBoolean })),
      sessionCapabilities: maybe(z.object({ resume: maybe(z.object({})) })),
    }),
  ),
  authMethods: maybe(listOf(z.object({ name: z.string(), description: maybeString }))),
});
const TurnReply = z.object({ stopReason: maybeString, usage: maybe(z.object({ outputTokens: maybeNumber })) });

const STOPS: Record<string, Ending> = {
  end_turn: { outcome: "completed" },
  cancelled: { outcome: "interrupted" },
  max_tokens: { outcome: "failed", reason: "The reply reached the model's limit of tokens." },
  max_turn_requests: { outcome: "failed", reason: "The turn reached the agent's limit of model calls." },
  refusal: { outcome: "failed", reason: "The model refused to go on." },
};

/** Reads a relay's log. All follows from the entries alone, so a daemon that reads them again gets the same items. */
export class LogReader {
  memory: Memory = { options: [], commands: [] };
  /** Our calls that have no reply yet, by key. */
  readonly calls = new Map<string, Purpose>();
  /** The agent's open requests, by their numbers. */
  readonly cards = new Map<number, Card>();
  readonly items: TurnItems;
  /** What the agent has printed that is no ACP message. */
  noise = "";
  /** When the agent last got a call or sent an update. */
  heardAt = 0;
  promptedAt = 0;
  readonly #profile: Profile;
  readonly #launch: Launch;
  readonly #emit: (event: AgentEvent) => void;
  #isCancelled = false;

  constructor(profile: Profile, launch: Launch, emit: (event: AgentEvent) => void) {
    this.#profile = profile;
    this.#launch = launch;
    this.#emit = emit;
    this.items = new TurnItems(profile, emit);
  }

  /** The agent has a conversation with the settings that were asked for. */
  get isReady(): boolean {
    return this.memory.sessionId !== undefined && !this.memory.pending;
  }

  /** Whether the request asks only for what the user has already allowed. */
  isGranted({ readsUploads = false, grant }: Card): boolean {
    return readsUploads || (grant !== undefined && (this.memory.grants ?? []).includes(this.#inMode(grant)));
  }

  read(entry: Entry): void {
    if (entry.type === "called" || entry.type === "update") this.heardAt = entry.at;
    const stamp = { id: `${basename(this.#launch.folder)}-${entry.n}`, at: entry.at };
    switch (entry.type) {
      case "kept":
        this.memory = entry.memory as Memory;
        return;
      case "called":
        return this.#called(entry.key, entry.note as Purpose, stamp);
      case "replied":
        return this.#replied(entry, stamp);
      case "update":
        // A subagent may have a session of its own.
        if (this.isReady && entry.sessionId !== this.memory.sessionId) return;
        return this.#update(entry.update, stamp);
      case "asked":
        return void this.cards.set(entry.n, this.#cardOf(entry.ask, stamp));
      case "answered": {
        const toolCallId = this.cards.get(entry.asked)?.toolCallId;
        const note = entry.note as AnswerNote | undefined;
        if (toolCallId && note?.isDenial) this.items.deny(toolCallId);
        if (note?.grant) (this.memory.grants ??= []).push(this.#inMode(note.grant));
        if (note?.answers) this.items.answer(toolCallId, note.answers, stamp);
        return void this.cards.delete(entry.asked);
      }
      case "cancelled":
        this.#isCancelled = true;
        return this.#endOwnTurn("cancelled", stamp);
      case "extension":
        if (entry.method === this.#profile.ownTurns?.start && !this.items.isInTurn) this.items.begin();
        if (entry.method === this.#profile.ownTurns?.end) this.#endOwnTurn(stringField(entry.params, "reason"), stamp);
        return;
      case "noise":
        this.noise += `${entry.text}\n`;
        if (this.memory.firstPrompt !== undefined) this.#tellOfNoise(stamp);
        return;
      case "exited":
        return this.#exited(entry, stamp);
    }
  }

  #called(key: string, purpose: Purpose, stamp: Stamp): void {
    this.calls.set(key, purpose);
    if (purpose.to === "open") this.memory.pending = purpose.settings;
    if (purpose.to !== "prompt") return;
    const { text, pictures, command } = purpose;
    this.#isCancelled = false;
    this.promptedAt = stamp.at;
    this.memory.firstPrompt ??= text.slice(0, 500);
    this.items.begin(command);
    this.#emit({ type: "item", item: { ...stamp, kind: "user", text }, images: pictures.map((path) => ({ path })) });
    this.#tellOfNoise(stamp);
  }

  #replied({ key, result, error }: Extract<Entry, { type: "replied" }>, stamp: Stamp): void {
    const { memory } = this;
    const purpose = this.calls.get(key);
    this.calls.delete(key);
    if (purpose?.to === "prompt") {
      const { stopReason, usage } = parse(TurnReply, result) ?? {};
      const ending = error ? endingOfError(wordsOf(error), error.code) : endingOfStop(stopReason);
      const hasModelReplied = (usage?.outputTokens ?? 0) > (memory.outputTokens ?? 0);
      memory.outputTokens = usage?.outputTokens;
      // Not every agent says that it was cancelled.
      return this.items.end(this.#isCancelled ? { outcome: "interrupted" } : ending, stamp, hasModelReplied);
    }
    if (error) return;
    if (purpose?.to === "greet") memory.agent = parse(Greeting, result);
    if (purpose?.to === "set")
      memory.options = withConfigOptions(withValue(memory.options, purpose.id, purpose.value), result);
    if (purpose?.to === "open") {
      memory.sessionId = purpose.sessionId ?? stringField(result, "sessionId");
      memory.options = optionsIn(result, this.#launch.env[this.#profile.modelVariable ?? ""] || undefined);
      memory.firstPrompt = memory.outputTokens = undefined;
    }
  }

  #update(update: SessionUpdate, stamp: Stamp): void {
    const { memory, items } = this;
    if (update.sessionUpdate !== "agent_message_chunk") items.settleDoubt();
    if (this.#profile.endsMessage?.(update)) items.flush();
    if (update.sessionUpdate === "available_commands_update")
      memory.commands = update.availableCommands.map(({ name, description }) => ({ name, description }));
    if (update.sessionUpdate === "config_option_update") memory.options = withConfigOptions(memory.options, update);
    if (update.sessionUpdate === "current_mode_update")
      memory.options = withValue(memory.options, ofKind(memory.options, "mode")?.id, update.currentModeId);
    if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text") {
      const model = this.#profile.modelIn?.({ text: update.content.text, command: items.command });
      if (model) memory.options = withValue(memory.options, ofKind(memory.options, "model")?.id, model);
    }
    if (update.sessionUpdate === "usage_update") {
      const costUsd = update.cost?.currency === "USD" ? update.cost.amount : undefined;
      this.#emit({ type: "usage", usage: { contextTokens: update.used, contextWindow: update.size, costUsd } });
    }
    // Until the first prompt, the agent only replays the past, which the journal has.
    if (memory.firstPrompt === undefined) return;
    if (update.sessionUpdate === "agent_message_chunk") items.chunk("assistant", update, stamp);
    if (update.sessionUpdate === "agent_thought_chunk") items.chunk("thinking", update, stamp);
    if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") items.call(update, stamp);
    if (update.sessionUpdate === "plan") items.todo(update.entries, stamp);
    if (update.sessionUpdate === "notice") {
      const text = [update.title, update.description].filter(Boolean).join("\n");
      items.notice(update.severity === "error" ? "error" : "info", text, stamp);
    }
    // A title that only repeats the prompt would show our notes too.
    if (update.sessionUpdate === "session_info_update" && update.title) {
      const [title, prompt] = [squash(update.title).replace(/(\.{3}|…)$/, ""), squash(memory.firstPrompt)];
      if (!prompt.startsWith(title) && !title.startsWith(prompt))
        this.#emit({ type: "title", title: oneLine(update.title, 200) });
    }
  }

  #cardOf(ask: Ask, stamp: Stamp): Card {
    this.items.flush();
    if ("form" in ask) return formCard(ask.form);
    const { toolCall, options } = ask.permission;
    const call = this.items.asked(toolCall, stamp);
    const { uploads } = this.#launch;
    const paths = call.kind === "read" ? (call.locations ?? []).map(({ path }) => path) : [];
    const readsUploads =
      !!uploads && paths.length > 0 && paths.every((path) => isAbsolute(path) && isInside(uploads, path));
    return { ...permissionCard(this.#profile, call, options), toolCallId: call.toolCallId, readsUploads };
  }

  /** A grant must not let an edit through once the user has gone to plan mode. */
  #inMode(grant: string): string {
    return `${ofKind(this.memory.options, "mode")?.current ?? ""} ${grant}`;
  }

  #endOwnTurn(stopReason: string | undefined, stamp: Stamp): void {
    if (![...this.calls.values()].some(({ to }) => to === "prompt")) this.items.end(endingOfStop(stopReason), stamp);
  }

  #tellOfNoise({ id, at }: Stamp): void {
    if (!this.noise || this.memory.hasToldOfNoise) return;
    this.memory.hasToldOfNoise = true;
    const text = `${this.#profile.displayName} prints text that is no part of ACP, which is left out: ${oneLine(this.noise, 200)}`;
    this.#emit({ type: "item", item: { id: `${id}-noise`, at, kind: "notice", level: "info", text } });
  }

  #exited(exit: AgentExit, stamp: Stamp): void {
    const what = describeExit(exit);
    const reason = `It ${what}.\n${plainText(exit.lastWords)}`.trim();
    const isQuit = exit.code === 0 && this.isReady && !this.items.isInTurn;
    const isMute = !this.memory.agent && exit.code !== null;
    this.cards.clear();
    this.items.end({ outcome: "failed", cause: "agent_ended", reason: `The agent ended first. ${reason}` }, stamp);
    const failure = isMute ? notAcp(this.#profile, `${what} before it answered`, this.noise + exit.lastWords) : reason;
    this.#emit(isQuit ? { type: "ended", choice: "It ended by itself." } : { type: "ended", failure });
  }
}

function endingOfStop(stopReason = "end_turn"): Ending {
  const known = Object.hasOwn(STOPS, stopReason) ? STOPS[stopReason] : undefined;
  return known ?? { outcome: "failed", reason: `The agent stopped, and gave the reason "${oneLine(stopReason, 60)}".` };
}
