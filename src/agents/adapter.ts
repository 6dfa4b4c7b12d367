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
 * Our code for one agent: this small part, and whichever facets it has. It only translates. Queues, turns, ids, storage
 * and recovery are the core's.
 */
export interface Adapter extends Pick<AdapterInfo, "id" | "displayName" | "look" | "capabilities">, Facets {
  /** The executable's name. */
  command: string;
  /** Nothing speaks of it on a machine that does not have it, unless it is asked for by name. */
  isOptional?: true;
  /** What the user must know before it starts: that it may act without asking. */
  caution?: string;
  /** The version of the executable that was found. It throws if that does not run. */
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
  /** Private, and removed when the agent ends. It holds the hook script and the MCP script. */
  folder: string;
  /** A short path for a socket of the agent's own. */
  socket: string;
  /** Where the files that messages carry will be, if any can come. The agent must be able to read there. */
  uploads?: string;
  settings: Settings;
  trust: boolean;
  /** The model must not be able to change anything, whatever the mode, the user's rules and `extraArgs` allow. */
  readOnly?: boolean;
  /** The config's `extraArgs`, then the caller's. */
  extraArgs: string[];
  /** The tools of our MCP server that need no approval. */
  unaskedTools: string[];
  /** The conversation to go on with. */
  resume?: string;
  /** Its file, if that is known. */
  resumePath?: string;
}

export interface LaunchPlan {
  args: string[];
  /** A command of ours that is started instead, with the executable and `args` as its last arguments. */
  wrapper?: string[];
  env?: Env;
  /** It needs no terminal, and runs as a plain process. */
  hasNoTerminal?: true;
  /** Where the adapter can choose it. */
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
  /** Missing if it has none, or was started by hand in one that is not ours. */
  terminal?: AgentTerminal;
  conversationId(): string | null;
  /** The conversation's file, read to its end. */
  conversation(): FollowedConversation | undefined;
  /** What this launch's driver last gave to `remember`, perhaps under an earlier daemon. */
  memory: unknown;
  remember(memory: unknown): void;
  emit: (event: AgentEvent) => void;
  /** For a hook that can make a prompt wait a moment, so that the files are recorded first. */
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
  /** It gives the context's `note` to the model, also for a prompt from the desk. Otherwise a message carries it. */
  readonly takesNotes?: boolean;
  /** The screen or the conversation changed: look again and report the state. */
  refresh(): void;
  /** The reply is what the hook prints. `signal` fires when the hook gives up. */
  hook?(call: HookCall): Promise<string | undefined> | undefined;
  /** Called only while no turn is running. */
  send(message: OutgoingMessage): Promise<SendResult>;
  /**
   * Asked about a text that an earlier daemon committed at `sentAt`, and that the idle agent never confirmed. It is sent
   * again if this says so, so only proof counts.
   */
  hasMissed?(message: MessageContent, sentAt: number): Promise<boolean>;
  interrupt(): Promise<void>;
  /** Stops the timer of an agent that `goesOnByItself`. It does nothing if there is none, and throws if it cannot. */
  cancelGoingOn?(): Promise<void>;
  configure?(settings: Settings): Promise<void>;
  choices?(): Promise<Choices>;
  /** What ending the idle agent would cost. */
  unfinished?(): Promise<Unfinished>;
  /** For a process that has exited with a failure's status: what the user did to end it, if they did. */
  explainExit?(): string | undefined;
  /** Lets go, and leaves the agent as it is. */
  release(): void;
}

export interface Unfinished {
  /** Those that run in the background. */
  commands: string[];
  /** The prompts that the agent has scheduled for itself. */
  wakeUps?: string[];
  /** Text in the composer at the desk. */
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

/** After `typed`, the agent's receipt is still to come. `blocked` is tried again; `refused` surely did not arrive. */
export type SendResult = { outcome: "accepted" | "typed" } | { outcome: "blocked" | "refused"; reason: string };

export interface AgentRequest extends Omit<OpenRequest, "id" | "sessionId" | "since"> {
  /** Never used again for another request of this launch, or a stale tap could answer the wrong one. */
  key: string;
  /** The agent goes on without the answer. */
  aside?: boolean;
  /** The screen may show a credential. */
  secret?: boolean;
  /** Throws `already_answered` and presses no key if the request has gone. `followUp` is sent as the next message. */
  answer: (answer: Answer) => Promise<{ followUp?: string } | void>;
}

/** The whole state each time, so that a lost, late or repeated signal cannot leave it wrong. */
export interface AgentState {
  activity: "starting" | "idle" | "busy";
  requests: AgentRequest[];
  /** Busy only with work in the background, so it can take a message. */
  inBackground?: boolean;
  /** What holds the agent up, such as a model call that it retries. */
  trouble?: string;
  /** It has met a plan's limit, and has set a timer of its own to go on after the reset. */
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
  /** For an end that the conversation does not record. The turn is over once the agent is no longer in one. */
  | { type: "turn-ended"; end: TurnEnd }
  /** The user has stopped the timer of `goesOnByItself` at the desk, so nobody should go on in its place. */
  | { type: "going-on-cancelled" }
  | { type: "settings"; settings: Settings }
  | { type: "usage"; usage: Usage }
  | { type: "limits"; figure: LimitFigure }
  | { type: "title"; title: string }
  /** The session is over although its process runs. With a `failure` it cannot be driven; otherwise the user chose so. */
  | { type: "ended"; failure?: string; choice?: string };
