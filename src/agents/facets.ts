// The optional parts of an adapter. What CodeTap offers for an agent follows from those that it has.
import type { Env } from "../platform/home.ts";
import { CodeTapError } from "../protocol/errors.ts";
import type { LimitWindow } from "../protocol/usage.ts";
import type { Adapter, Driver, DriverContext, Launch } from "./adapter.ts";
import type { History } from "./conversation/history.ts";
import type { HeadlessSupport } from "./headless.ts";
import type { ForkSupport } from "./shared/fork.ts";
import type { TrimFormat } from "./shared/trim.ts";
import type { WorkspaceLayout } from "./workspace.ts";

export interface Facets {
  /** Without it, any version is tried. */
  releases?: Releases;
  /** Without it, no variable passes from the daemon's shell to the agent. */
  variables?: Variables;
  /**
   * Without it, the driver reports each item, and the core keeps a journal of them. Take each item's id and time from
   * something that can be read again after a restart, so that the journal gets it once.
   */
  history?: History;
  /** Without it, the names of modes and models are passed on as they are. */
  settings?: SettingNames;
  /** Without this or `signIn`, a task starts without that check. */
  trust?: Trust;
  signIn?: SignIn;
  accounts?: AccountSupport;
  /** Without it, Usage says that the agent gives no figure. */
  limits?: PlanLimits;
  /** The adapter obeys `Launch.readOnly`. Without this, the agent is never made a reviewer. */
  readOnly?: true;
  /** A prompt that a limit kept from the model stays in its conversation. Otherwise it is sent again after the reset. */
  keepsUnansweredPrompt?: true;
  /** Without it, a run starts a session, sends the prompt, waits for the turn, and closes the session. */
  headless?: HeadlessSupport;
  trim?: TrimFormat;
  fork?: ForkSupport;
  byHand?: GuestSupport;
  mcpInstall?: McpSupport;
  projectInit?: WorkspaceLayout;
  leftovers?: Leftovers;
  /** Whether a file that git ignores is one that the agent makes in a project by itself, and so is nobody's work. */
  isGenerated?: (path: string) => boolean;
}

export type With<Facet extends keyof Facets> = Adapter & Required<Pick<Facets, Facet>>;

const LACKS: Partial<Record<keyof Facets, string>> = {
  accounts: "cannot have more than one account",
  readOnly: "cannot be kept from changing files, so it cannot review",
  trim: "has no conversation that CodeTap can trim",
  fork: "has no conversation that CodeTap can fork",
  byHand: "cannot be followed when it is started by hand",
  mcpInstall: "has no settings in which CodeTap can register its MCP server",
  projectInit: "has no project files that CodeTap can set up",
};

export function hasFacet<Facet extends keyof Facets>(facet: Facet): (adapter: Adapter) => adapter is With<Facet> {
  return (adapter): adapter is With<Facet> => adapter[facet] !== undefined;
}

/** Refuses what the agent has no facet for. */
export function needFacet<Facet extends keyof Facets>(adapter: Adapter, facet: Facet): With<Facet> {
  const { displayName } = adapter;
  if (hasFacet(facet)(adapter)) return adapter;
  throw new CodeTapError("unsupported", `${displayName} ${LACKS[facet] ?? "cannot do that"}. Choose another agent.`);
}

export interface Releases {
  installCommand: string;
  /** How to recognise and upgrade a copy that the agent's own installer put in place. */
  ownInstaller?: { path: RegExp; upgradeCommand: string };
  /** An older release is refused. `npm run test:versions` tests this one. */
  oldest: string;
  tested: string;
}

export interface Variables {
  /** Variables that tell a process it runs inside this agent. No launch inherits them. */
  markers: RegExp;
  /**
   * The marker that all of the agent's commands have. An agent passes on the markers of others, so among several the
   * highest rank counts.
   */
  signature: { variable: string; rank: number };
  /** Variables that move the agent's files. */
  home: string[];
  /** Matches the variables that are meant for the agent. They may pass from any shell to its sessions in any project. */
  settings(env: Env): RegExp | Promise<RegExp>;
  /** Matches those of them that choose its provider and account. */
  provider(env: Env): RegExp | Promise<RegExp>;
}

export interface SettingNames {
  /** The agent's own names for the shared modes. `capabilities.modes` lists all of its modes, least rights first. */
  modeAliases: Record<string, string>;
  /** Our names for its models; null is its default. Any other name is passed on as it is. */
  modelAliases: Record<string, string | null>;
  /** Model names that the agent always takes. They are offered until it has listed its models. */
  usualModels?: string[];
  /** Only the running agent knows its other modes. None of them counts as one of the shared modes. */
  hasUnknownModes?: boolean;
  /** A resumed conversation comes back with the model, effort and mode that it had. */
  areRemembered?: boolean;
}

export interface Trust {
  /** Whether the user has told the agent to trust this folder. */
  has(where: Pick<Launch, "cwd" | "env">): boolean | Promise<boolean>;
  /** Takes a throw-away folder out of what the agent has noted about trust by itself. */
  forget?(where: Pick<Launch, "cwd" | "env">): void;
}

export interface SignIn {
  /** What to do when the agent has no credential, or the API refuses it. */
  fix: string;
  /** Whether the agent has a credential, found without a model call. It does not prove that the credential is valid. */
  check(agent: Pick<Launch, "binary" | "cwd" | "env">): Promise<SignInState>;
}

/** How an agent gets a sign-in beside its usual one. In `plan`, `accountIn(launch.env)` says whether a launch has one. */
export interface AccountSupport {
  /** The variable that moves the agent's sign-in and conversations to another folder. It is one of `variables.home`. */
  homeVariable: string;
  /** Beside those of `variables.provider`, the variables that would win over a home's sign-in. */
  overriding: RegExp;
  /** More variables that keep the agent to that home. `usual` is the default account's environment. */
  variables?(home: string, usual: Env): Env;
  /** Gives a home of ours the user's settings, instructions, skills and trust. It runs before each use. */
  share(usual: Env, own: Env): void | Promise<void>;
  /** The arguments that start the agent's own sign-in at a terminal. */
  login: { args: string[]; hint?: string };
}

/** The agent tells how much of its plan is used, in `limits` events or in the facts of its conversations. */
export interface PlanLimits {
  /** A sentence that says when the agent gives a figure. It is shown for an account that has none yet. */
  given: string;
}

/** All the windows of a plan, as the agent learnt them at that time. */
export interface LimitFigure {
  windows: LimitWindow[];
  at: number;
}

/** An agent that the user started by hand. */
export interface Guest {
  conversationId: string;
  cwd: string;
  pid: number;
  /** Its conversation's file, if that is known. It says in which account's home it runs. */
  path?: string;
  /** Where its server listens, if it has one. */
  socket?: string;
}

/** How guests are followed, once the user opts in. An adapter learns of them by `identify` or by `watch`. */
export interface GuestSupport {
  /** `folder` is ours, and holds the hook script. Returns what was done, and what will work. */
  install(setup: Pick<Launch, "env" | "folder" | "version">): string;
  uninstall(setup: Pick<Launch, "env" | "folder">): void;
  identify?(hookBody: string): Pick<Guest, "conversationId" | "cwd" | "path"> | undefined;
  /** Returns the function that stops watching. */
  watch?(env: Env, found: (guest: Guest) => void): () => void;
  drive(context: DriverContext): Driver;
}

/** How agents started by hand get our MCP server, once the user asks. Launches get it from `plan`. */
export interface McpSupport {
  /**
   * An install would break the settings of a running launch that has the server over HTTP, so it is refused while one
   * runs.
   */
  clashesWithHttp?: true;
  /** A second install changes nothing. Resolves with the names of the files that it edits. */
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
