import fs from "node:fs";
import { dirname } from "node:path";
import { z } from "zod";
import { parseJson, readText } from "../../platform/files.ts";
import type { Choices, Settings } from "../../protocol/session.ts";
import type {
  AgentTerminal,
  Driver,
  DriverContext,
  HookCall,
  MessageContent,
  OutgoingMessage,
  SendResult,
  Unfinished,
} from "../adapter.ts";
import { unfinishedWork } from "../shared/background.ts";
import { TRUST_DECLINED } from "../shared/failures.ts";
import { missedHookPath } from "../shared/hook-script.ts";
import { turnInTheWay } from "../shared/modes.ts";
import { answerPromptHook } from "../shared/prompt-hook.ts";
import { notOurTerminal } from "../shared/requests.ts";
import { withNotes } from "../shared/uploads.ts";
import { Activity } from "./activity.ts";
import { Calls } from "./calls.ts";
import { listCommands, listModels } from "./choices.ts";
import { commandOutput } from "./command-output.ts";
import { denialRemark } from "./denials.ts";
import { CommonHook, ExitHook, NotificationHook, PromptHook, ToolHook, typedPrompt } from "./hooks.ts";
import { spellMentions, withoutMentions } from "./mentions.ts";
import { findChatFile, resumedFile } from "./paths.ts";
import { stopReason } from "./reader-ends.ts";
import { Retries } from "./retries.ts";
import { ScreenReply } from "./screen-reply.ts";
import { asksForTrust, modelOnScreen, modeOnScreen } from "./screen.ts";
import { removeStubs } from "./stubs.ts";
import { GeminiTui } from "./tui.ts";
import { placeUploads } from "./uploads.ts";

const NO_FOLDER = "Gemini CLI has no folder for files yet. Send a message without one first.";
/** The newest hook that named the conversation. */
const Memory = z.object({ timestamp: z.string(), id: z.string(), path: z.string() });

/** The pane's title is the authority on state, and the screen on requests and live text; hooks add the conversation. */
export class GeminiDriver implements Driver {
  readonly takesMessages = true;
  /** Only once the hook has been heard, since the user may have turned hooks off. */
  takesNotes = false;
  readonly #context: DriverContext;
  readonly #terminal: AgentTerminal;
  readonly #calls = new Calls();
  readonly #reply = new ScreenReply();
  readonly #retries = new Retries();
  readonly #tui: GeminiTui;
  readonly #activity: Activity;
  #memory: z.infer<typeof Memory> | undefined;
  /** A hook from before this time is of a process that has ended since. */
  #endedAt = "";
  /** When the newest prompt was announced. */
  #promptedAt: number | undefined;
  #turns = 0;
  #streamedText = "";
  #isAskingTrust = false;
  /** Our last command, until a turn begins or another message goes. */
  #command: { id: string; text: string; since: number; shown: string } | undefined;

  constructor(context: DriverContext) {
    if (!context.terminal) throw notOurTerminal();
    this.#context = context;
    this.#terminal = context.terminal;
    this.#tui = new GeminiTui(context, context.terminal, this.#calls, () => this.refresh());
    this.#memory = Memory.safeParse(context.memory).data;
    this.#tui.confirmations.transcriptPath = this.#memory?.path ?? "";
    const missed = missedHookPath(context.launch.folder);
    this.#follow(parseJson(readText(missed)));
    fs.rmSync(missed, { force: true });
    const conversation = (): ReturnType<DriverContext["conversation"]> => context.conversation();
    this.#activity = new Activity(conversation, this.#memory !== undefined, () => this.refresh());
  }

  refresh(): void {
    const { emit } = this.#context;
    const { screen } = this.#terminal;
    const was = this.#activity.current;
    this.#activity.update(screen);
    const activity = this.#activity.current;
    if (!this.#memory && activity !== was) this.#findFile();
    const requests = this.#tui.requests(activity === "starting");
    emit({ type: "settings", settings: { permissionMode: modeOnScreen(screen), model: modelOnScreen(screen) } });
    const { view } = this.#tui;
    if (view.kind !== "blank") this.#isAskingTrust = asksForTrust(view);
    const text = this.#reply.read(screen);
    this.#streamedText = text ?? this.#streamedText;
    const trouble = this.#retries.read(
      screen,
      activity === "busy" && requests.length === 0 ? this.#progress() : undefined,
    );
    emit({ type: "state", activity, requests, trouble });
    if (activity === "idle") this.#noticeStoppedPrompt();
    if (activity === "idle") this.#showCommandOutput();
    if (text && activity === "busy") emit({ type: "screen-text", text });
  }

  hook(call: HookCall): Promise<string | undefined> | undefined {
    const { name, body } = call;
    const payload = parseJson(body);
    if (name === "SessionEnd") return this.#noteEnd(payload);
    if (!this.#follow(payload)) return undefined;
    if ((this.#memory?.timestamp ?? "") > this.#endedAt) this.#activity.started();
    const prompt = name === "BeforeAgent" && PromptHook.safeParse(payload).data?.prompt;
    const tool = name === "BeforeTool" && ToolHook.safeParse(payload).data;
    const { fileName, fileDiff } = NotificationHook.safeParse(payload).data?.details ?? {};
    const reply = prompt
      ? answerPromptHook(this.#context, call, denialRemark(this.#context.conversation()))
      : undefined;
    this.takesNotes ||= reply !== undefined;
    if (prompt || tool) this.#reply.end();
    if (prompt) this.#beginTurn(prompt);
    if (tool) this.#calls.announce({ name: tool.tool_name, input: tool.tool_input });
    if (fileName && fileDiff) this.#calls.noteDiff(fileName, fileDiff);
    if (name === "AfterAgent") this.#activity.turnEnded();
    if (name === "AfterAgent") void this.#reportContextWindow();
    this.refresh();
    return reply;
  }

  async send(message: OutgoingMessage): Promise<SendResult> {
    const text = this.#spell(message);
    if (text === undefined) return { outcome: "refused", reason: NO_FOLDER };
    this.#command = undefined;
    const [since, turnBefore] = [Date.now(), this.#turns];
    const result = await this.#tui.send({ ...message, text });
    if (result.outcome === "accepted" && message.as === "command" && this.#turns === turnBefore) {
      this.#command = { id: `output:${message.id}`, text: text.trim(), since, shown: "" };
      this.refresh();
    }
    return result;
  }

  async hasMissed(message: MessageContent, sentAt: number): Promise<boolean> {
    const text = this.#spell(message);
    return text !== undefined && this.#tui.hasMissed({ ...message, text }, sentAt);
  }

  interrupt(): Promise<void> {
    return this.#tui.interrupt(() => this.#activity.current === "busy");
  }

  async configure(settings: Settings): Promise<void> {
    if (settings.model && this.#activity.current !== "idle") throw turnInTheWay();
    await this.#tui.configure(settings);
  }

  async choices(): Promise<Choices> {
    const { launch } = this.#context;
    const models = (await listModels(launch)).map(({ id }) => ({ id, label: id, efforts: [] }));
    return { models, modes: ["plan", "ask", "edit", "yolo"], commands: listCommands(launch) };
  }

  unfinished(): Promise<Unfinished> {
    return unfinishedWork(this.#context, this.#tui.view);
  }

  explainExit(): string | undefined {
    return this.#isAskingTrust ? TRUST_DECLINED : undefined;
  }

  release(): void {
    this.#activity.release();
    this.#tui.release();
    this.#removeStubs();
  }

  /** The next Gemini in the folder may be one that the user starts. */
  #removeStubs(): void {
    if (this.#memory?.path) removeStubs(dirname(this.#memory.path));
  }

  /** Gives the text to type for a message. Undefined if it has files, and Gemini has no folder for them yet. */
  #spell({ text, as, fromUser, uploads }: MessageContent): string | undefined {
    const { cwd, env } = this.#context.launch;
    const words = fromUser ? spellMentions(text, cwd, as) : withoutMentions(text);
    if (!uploads) return words;
    const chatFile = this.#memory?.path || findChatFile(env, this.#context.conversationId() ?? "");
    return chatFile ? withNotes(words, placeUploads(uploads, chatFile)) : undefined;
  }

  #progress(): string {
    return `${this.#context.conversation()?.newestPage(1).items[0]?.id} ${this.#streamedText.length}`;
  }

  #showCommandOutput(): void {
    const command = this.#command;
    if (!command) return;
    const items = this.#context.conversation()?.newestPage(10).items ?? [];
    const saved = items.flatMap((item) => (item.kind === "notice" && (item.at ?? 0) >= command.since ? item.text : []));
    const text = commandOutput(this.#terminal.screen, command.text, saved);
    if (text === undefined || text === command.shown) return;
    command.shown = text;
    this.#context.emit({ type: "command-output", id: command.id, text });
  }

  /** The file has the same notice for a hook that stops a prompt as for one that runs after the last reply. */
  #noticeStoppedPrompt(): void {
    const since = this.#promptedAt;
    if (since === undefined) return;
    const items = (this.#context.conversation()?.newestPage(5).items ?? []).filter(({ at = 0 }) => at >= since);
    const reason = items.map((item) => item.kind === "notice" && stopReason(item.text)).find(Boolean);
    const hasBegun = items.some(({ kind }) => kind !== "notice");
    if (reason || hasBegun) this.#promptedAt = undefined;
    if (reason && !hasBegun)
      this.#context.emit({ type: "turn-ended", end: { outcome: "refused", reason, at: Date.now() } });
  }

  /** With hooks turned off, nothing names the conversation's file. */
  #findFile(): void {
    const id = this.#context.conversationId();
    const path = id && findChatFile(this.#context.launch.env, id);
    if (id && path) this.#context.emit({ type: "conversation", id, path });
  }

  #noteEnd(payload: unknown): undefined {
    const timestamp = ExitHook.safeParse(payload).data?.timestamp;
    if (!timestamp || timestamp < (this.#memory?.timestamp ?? "")) return;
    this.#endedAt = timestamp;
    this.#activity.ended();
    this.refresh();
  }

  /**
   * `/resume` has no event of its own, so every hook is checked for its conversation. False for a late hook of another
   * conversation.
   */
  #follow(payload: unknown): boolean {
    const hook = CommonHook.safeParse(payload).data;
    if (!hook) return false;
    const { timestamp, session_id: id } = hook;
    if (this.#memory && timestamp <= this.#memory.timestamp) return id === this.#memory.id;
    const named = hook.transcript_path;
    const path = hook.source === "resume" ? resumedFile(named, id, this.#context.launch.resumePath) : named;
    this.#memory = { timestamp, id, path };
    this.#context.remember(this.#memory);
    this.#tui.confirmations.transcriptPath = path;
    this.#context.emit({ type: "conversation", id, path: path || undefined });
    return true;
  }

  #beginTurn(prompt: string): void {
    this.#activity.turnBegan();
    this.#turns++;
    this.#command = undefined;
    this.#promptedAt = Date.parse(this.#memory?.timestamp ?? "");
    this.#calls.clear();
    this.#removeStubs();
    this.#context.emit({ type: "receipt", text: typedPrompt(prompt) });
  }

  async #reportContextWindow(): Promise<void> {
    const models = await listModels(this.#context.launch).catch(() => []);
    const called = this.#context.conversation()?.facts.model;
    const contextWindow = (models.find(({ id }) => id === called) ?? models[0])?.contextLimits?.inputTokens;
    this.#context.emit({ type: "usage", usage: { contextWindow } });
  }
}
