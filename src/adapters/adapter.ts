import type { ToolItem } from "../protocol/item.ts";
import type { AdapterInfo } from "../protocol/machine.ts";
import type { Answer, OpenRequest } from "../protocol/request.ts";
import type { Choices, Settings, Usage } from "../protocol/session.ts";
import type { StoredUpload } from "../protocol/upload.ts";
import type { Env } from "../system/home.ts";
import type { Terminal } from "../terminal/terminal.ts";
import type { ConversationFormat, FollowedConversation } from "./conversation/format.ts";
import type { SavedConversations } from "./conversation/saved.ts";
import type { TrimFormat } from "./shared/trim.ts";
import type { HeadlessSupport } from "./headless.ts";
import type { WorkspaceLayout } from "./workspace.ts";

/** Our code for one agent. It only translates: queues, retries, ids, storage and recovery live in `sessions`. */
export interface Adapter extends Pick<AdapterInfo, "id" | "displayName" | "look" | "capabilities"> {
  /** The executable's name. */
  command: string;
  installCommand: string;
  /** For a copy that the agent's own installer put in place. */
  ownInstaller?: { path: RegExp; upgradeCommand: string };
  /** An older release is refused. `npm run test:versions` tests this one. */
  oldestVersion: string;
  testedVersion: string;
  /** The agent's own names for the shared modes. `capabilities.modes` lists all of its modes, least rights first. */
  modeAliases: Record<string, string>;
  /** Our names for its models; null is its default. Any other name is passed on as it is. */
  modelAliases: Record<string, string | null>;
  /** Variables that tell a process it runs inside this agent. No launch inherits them. */
  markers: RegExp;
  /** The marker that all its commands have. Agents pass on each other's, so of several the highest rank counts. */
  signature: { variable: string; rank: number };
  /** Variables that move the agent's files. */
  homeVariables: string[];
  /** Matches the variables that are meant for it, and so may pass from any shell to its sessions in any project. */
  settingVariables(env: Env): RegExp | Promise<RegExp>;
  /** Matches those of them that choose its provider and account. */
  providerVariables(env: Env): RegExp | Promise<RegExp>;
  format: ConversationFormat;
  saved: SavedConversations;
  trim: TrimFormat;
  /** A resumed conversation comes back with the model, effort and mode that it had. */
  remembersSettings?: boolean;
  guests: GuestSupport;
  headless: HeadlessSupport;
  mcp: McpSupport;
  workspace: WorkspaceLayout;
  leftovers?: Leftovers;

  /** Writes what the launch needs into its folder, and says how to start the agent's process. */
  prepare(launch: Launch): Promise<LaunchPlan>;
  /** Takes charge of a running process: one just started, or one that an earlier daemon left. */
  drive(context: DriverContext): Driver;
  /** A sentence that says so, if a process that is not ours may have the conversation open. */
  openElsewhere(
    conversationId: string,
    where: Pick<Launch, "cwd" | "env">,
    ourPids: number[],
  ): Promise<string | undefined>;
  /** For a conversation with no reply: whether the agent has dropped its prompts, so that it must be begun again. */
  isForgotten?(path: string): boolean;
  /** Whether the user has told the agent to trust this folder. */
  trusts(where: Pick<Launch, "cwd" | "env">): boolean | Promise<boolean>;
  /** Takes a throw-away folder out of what the agent has noted about trust by itself. */
  forgetFolder?(where: Pick<Launch, "cwd" | "env">): void;
  /** Whether the agent has a credential, found without a model call. It does not prove that the credential is valid. */
  checkSignIn(agent: Pick<Launch, "binary" | "cwd" | "env">): Promise<SignInState>;
}

/** An agent that the user started by hand. */
export interface Guest {
  conversationId: string;
  cwd: string;
  pid: number;
  /** Where its server listens, if it has one. */
  socket?: string;
}

/** How guests are followed, once the user opts in. An adapter learns of them by `identify` or by `watch`. */
export interface GuestSupport {
  /** `folder` is ours, and holds the hook script. Returns what was done, and what will work. */
  install(setup: Pick<Launch, "env" | "folder" | "version">): string;
  uninstall(setup: Pick<Launch, "env" | "folder">): void;
  identify?(hookBody: string): Pick<Guest, "conversationId" | "cwd"> | undefined;
  /** Returns the function that stops watching. */
  watch?(env: Env, found: (guest: Guest) => void): () => void;
  drive(context: DriverContext): Driver;
}

/** How agents started by hand get our MCP server, once the user asks. Launches get it from `prepare`. */
export interface McpSupport {
  /** Doing it again changes nothing. Returns the files that it edits. */
  install(setup: McpSetup): Promise<string>;
  uninstall(setup: McpSetup): Promise<void>;
  /** The agent makes up `structuredContent` from a reply that is JSON, and fails the call if that is no object. */
  needsStructured?: true;
  /** The calling conversation, for an agent that names it in a call's `_meta`. */
  conversationOf?(meta: Record<string, unknown>): string | undefined;
}

/** `folder` is ours, and holds the MCP script. There is no `binary` if the agent does not run. */
export type McpSetup = Pick<Launch, "env" | "folder" | "unaskedTools"> & { binary?: string };

/** What our launches put in the agent's own folders. */
export interface Leftovers {
  /** Deletes what is old. */
  prune(env: Env): void;
  /** Deletes all of it, and says what that was. */
  remove(env: Env): string[];
}

export type SignInState = { signedIn: true } | { signedIn: false | "unknown"; fix: string };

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
  env?: Env;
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
  /** Missing for an agent started by hand, whose terminal is not ours. */
  terminal?: AgentTerminal;
  conversationId(): string | null;
  /** The conversation's file, read to its end. */
  conversation(): FollowedConversation | undefined;
  /** What this launch's driver last gave to `remember`, perhaps under an earlier daemon. */
  memory: unknown;
  remember(memory: unknown): void;
  emit: (event: AgentEvent) => void;
}

export interface Driver {
  /** The screen or the conversation changed: look again and report the state. */
  refresh(): void;
  /** The reply is what the hook prints. `signal` fires when the hook gives up. */
  hook?(call: HookCall): Promise<string | undefined> | undefined;
  /** Called only while no turn is running. */
  send(message: OutgoingMessage): Promise<SendResult>;
  interrupt(): Promise<void>;
  configure(settings: Settings): Promise<void>;
  choices(): Promise<Choices>;
  /** What ending the idle agent would cost. */
  unfinished?(): Promise<Unfinished>;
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

export interface OutgoingMessage {
  id: string;
  text: string;
  uploads?: StoredUpload[];
  as: "text" | "command";
  fromUser: boolean;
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
  /** Why the agent is retrying a model call. */
  trouble?: string;
}

export type AgentEvent =
  | ({ type: "state" } & AgentState)
  | { type: "conversation"; id: string; path?: string }
  /** The agent has moved to another checkout, such as a worktree of its own. */
  | { type: "folder"; cwd: string }
  | { type: "text"; id: string; kind: "assistant" | "thinking"; delta: string }
  /** The whole reply so far, for an agent that has it only on its screen. */
  | { type: "screen-text"; text: string }
  /** A tool call that the agent's file does not have yet. */
  | { type: "tool"; item: ToolItem }
  | { type: "receipt"; text: string }
  | { type: "settings"; settings: Settings }
  | { type: "usage"; usage: Usage }
  | { type: "title"; title: string }
  /** The session is over although its process runs: the user quit its UI, or, with a reason, it cannot be driven. */
  | { type: "ended"; reason?: string };
