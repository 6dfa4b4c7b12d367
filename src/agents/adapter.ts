import type { Env } from "../platform/home.ts";
import type { Terminal } from "../platform/tmux/terminal.ts";
import type { Item, ToolItem } from "../protocol/item.ts";
import type { AdapterInfo } from "../protocol/machine.ts";
import type { Answer, OpenRequest } from "../protocol/request.ts";
import type { Choices, Settings, Usage } from "../protocol/session.ts";
import type { StoredUpload } from "../protocol/upload.ts";
import type { FollowedConversation, TurnEnd } from "./conversation/format.ts";
import type { Image } from "./conversation/images.ts";
import type { Facets, LimitFigure } from "./facets.ts";

/**
 * Our code for one agent: this small required part, and any optional facets. An adapter only translates. Queues, turns,
 * ids, storage and recovery belong to the core.
 */
export interface Adapter extends Pick<AdapterInfo, "id" | "displayName" | "look" | "capabilities">, Facets {
  /** The executable's name. */
  command: string;
  /** CodeTap does not mention the agent on a machine that lacks it, unless the user asks for it by name. */
  isOptional?: true;
  /** A warning to show before the agent starts, such as that it may act without asking. */
  caution?: string;
  /** Gives the version of the executable that was found. It throws if that executable does not run. */
  detect(binary: string, env: Env): Promise<string | null>;
  /** Writes what the launch needs into its folder, and says how to start the agent's process. */
  plan(launch: Launch): Promise<LaunchPlan>;
  /** Takes charge of a running process: one just started, or one that an earlier daemon left. */
  drive(context: DriverContext): Driver;
}

export interface Launch {
  binary: string;
  version: string | null;
  cwd: string;
  env: Env;
  /**
   * A private folder, which is removed when the agent ends. It holds the hook script, the MCP script and the MCP
   * address.
   */
  folder: string;
  /** A short path for a socket of the agent's own. */
  socket: string;
  /** The folder for the attachments of messages, if the session can get any. The agent must be able to read there. */
  uploads?: string;
  settings: Settings;
  trust: boolean;
  /** The model must not be able to change anything, whatever the mode, the user's rules and `extraArgs` allow. */
  readOnly?: boolean;
  /** The config's `extraArgs`, then the caller's. */
  extraArgs: string[];
  /** The tools of our MCP server that need no approval. A call of any of its tools may take `TOOL_SECONDS`. */
  unaskedTools: string[];
  /** The conversation to go on with. */
  resume?: string;
  /** The file of that conversation, if it is known. */
  resumePath?: string;
}

export interface LaunchPlan {
  args: string[];
  /** A command of ours that is started instead, with the executable and `args` as its last arguments. */
  wrapper?: string[];
  env?: Env;
  /** The agent needs no terminal, and runs as a plain process. */
  hasNoTerminal?: true;
  /** Set if the adapter knows the conversation's id before the agent starts. */
  conversationId?: string;
  /** Something the user should hear once, such as a file written outside CodeTap's home. */
  announcement?: string;
  /** For a process that draws nothing: what its window shows until the UI opens. */
  placeholder?: string;
}

export type AgentTerminal = Pick<
  Terminal,
  "screen" | "attached" | "ui" | "look" | "until" | "paste" | "press" | "runUi"
>;

export interface DriverContext {
  launch: Launch;
  pid: number;
  /** Missing if the agent has no terminal, or was started by hand in one that is not ours. */
  terminal?: AgentTerminal;
  conversationId(): string | null;
  /** The conversation's file, read to its end. */
  conversation(): FollowedConversation | undefined;
  /** What this launch's driver last gave to `remember`, perhaps under an earlier daemon. */
  memory: unknown;
  remember(memory: unknown): void;
  emit: (event: AgentEvent) => void;
  /** Waits while the core takes a checkpoint. Call it from a hook that can hold a prompt back for a moment. */
  beforeTurn(): Promise<void>;
  /** What the model must know at its next turn, such as that its files were restored. */
  note(): PendingNote | undefined;
}

export interface PendingNote {
  text: string;
  /** Call it once the agent has the text. */
  told(): void;
}

export interface Driver {
  /** False if `send` can only refuse. */
  readonly takesMessages: boolean;
  /**
   * The driver itself gives the context's `note` to the model, also for a prompt from the desk. Otherwise the next
   * message carries the note.
   */
  readonly takesNotes?: boolean;
  /** The screen or the conversation changed: look again and report the state. */
  refresh(): void;
  /** The reply is what the hook prints. `signal` fires when the hook gives up. */
  hook?(call: HookCall): Promise<string | undefined> | undefined;
  /** Called only while no turn is running. */
  send(message: OutgoingMessage): Promise<SendResult>;
  /**
   * Whether the agent surely never got a message that an earlier daemon committed at `sentAt`. The core asks while the
   * agent is idle and has not confirmed the message, and sends it again on true. So answer true only with proof.
   */
  hasMissed?(message: MessageContent, sentAt: number): Promise<boolean>;
  interrupt(): Promise<void>;
  /** Stops the timer of an agent that `goesOnByItself`. It does nothing if there is none, and throws if it cannot. */
  cancelGoingOn?(): Promise<void>;
  configure?(settings: Settings): Promise<void>;
  choices?(): Promise<Choices>;
  /** What would be lost if the idle agent were ended now. */
  unfinished?(): Promise<Unfinished>;
  /** Called when the process has exited with a failure's status. If the user ended it on purpose, this says how. */
  explainExit?(): string | undefined;
  /** Stops watching the agent, and leaves it running. */
  release(): void;
}

export interface Unfinished {
  /** The commands that run in the background. */
  commands: string[];
  /** The prompts that the agent has scheduled for itself. */
  wakeUps?: string[];
  /** The composer at the desk has text in it. */
  hasDraft: boolean;
}

export interface HookCall {
  name: string;
  body: string;
  /** Names one run of a hook that waits for an answer; it stays the same when that hook tries again. */
  id?: string;
  isRetry: boolean;
  signal: AbortSignal;
}

export interface MessageContent {
  text: string;
  uploads?: StoredUpload[];
  as: "text" | "command";
  fromUser: boolean;
}

export interface OutgoingMessage extends MessageContent {
  id: string;
  /** An earlier try stopped between `begin` and `commit`, and may have left text in the composer. */
  retry: boolean;
  /** Call before putting any of the text in the agent's composer. */
  begin: () => void;
  /** Call right before the step that cannot be taken back. Until then, trying again is safe. */
  commit: () => void;
}

/**
 * `accepted` means that the agent has the message, and `typed` that its receipt is still to come. A `blocked` message
 * is tried again. A `refused` one surely did not arrive.
 */
export type SendResult = { outcome: "accepted" | "typed" } | { outcome: "blocked" | "refused"; reason: string };

export interface AgentRequest extends Omit<OpenRequest, "id" | "sessionId" | "since"> {
  /** A key must never be used again in this launch, or a stale tap could answer the wrong request. */
  key: string;
  /** The agent goes on without the answer. */
  aside?: boolean;
  /** The screen may show a credential. */
  secret?: boolean;
  /** Throws `already_answered` and presses no key if the request has gone. `followUp` is sent as the next message. */
  answer: (answer: Answer) => Promise<{ followUp?: string } | void>;
}

/** A driver reports the whole state each time, so that a lost, late or repeated signal cannot leave it wrong. */
export interface AgentState {
  activity: "starting" | "idle" | "busy";
  requests: AgentRequest[];
  /** The agent is busy only with work in the background, so it can take a message. */
  inBackground?: boolean;
  /** What holds the agent up, such as a model call that it retries. */
  trouble?: string;
  /** The agent has met a plan's limit, and has set a timer of its own to go on after the reset. */
  goesOnByItself?: boolean;
}

export type AgentEvent =
  | ({ type: "state" } & AgentState)
  | { type: "conversation"; id: string; path?: string }
  /** The agent has moved to another checkout, such as a worktree of its own. */
  | { type: "folder"; cwd: string }
  | { type: "text"; id: string; kind: "assistant" | "thinking"; delta: string }
  /** The whole reply so far, for an agent that has it only on its screen. */
  | { type: "screen-text"; text: string }
  /** All that a command has printed so far, if only the screen has it. */
  | { type: "command-output"; id: string; text: string }
  /** A tool call that the agent's file does not have yet. */
  | { type: "tool"; item: ToolItem }
  /** A finished item, or a new state of a tool call, from an agent with no `history`. Saying it twice does no harm. */
  | { type: "item"; item: Item; images?: Image[] }
  | { type: "receipt"; text: string }
  /** An end that the conversation does not record. The core stores it once the agent has left the turn. */
  | { type: "turn-ended"; end: TurnEnd }
  /** The user has stopped the timer of `goesOnByItself` at the desk, so nobody should go on in its place. */
  | { type: "going-on-cancelled" }
  | { type: "settings"; settings: Settings }
  | { type: "usage"; usage: Usage }
  | { type: "limits"; figure: LimitFigure }
  | { type: "title"; title: string }
  /**
   * The session is over, although its process still runs. `failure` says why the agent cannot be driven. Without one,
   * the user chose to end it.
   */
  | { type: "ended"; failure?: string; choice?: string };
