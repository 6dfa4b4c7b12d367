import type { Env } from "../../platform/home.ts";
import type { Exit, Session, Settings, Usage } from "../../protocol/session.ts";
import type { LimitWait, Turn } from "../../protocol/turn.ts";

export interface SessionRecord {
  id: string;
  adapter: string;
  /** Missing for its agent's default account. */
  account?: string;
  cwd: string;
  project: string;
  conversationId: string | null;
  title: string | null;
  firstPrompt: string | null;
  /** The time of its last message, else of its start. */
  modifiedAt: number;
  /** When its agent last opened its conversation. What had ended by then is no news. */
  openedAt?: number;
  /** A script began it. False once the user has started or resumed it here, whatever its file says. */
  isScripted?: boolean;
  labels: StoredLabels;
  conversationPath?: string;
  /** The agent has deleted its file, and `conversationPath` is CodeTap's copy. */
  isOnlyCopy?: boolean;
  /** The folder that its agent first left for a worktree. It goes on there if the worktree is removed. */
  movedFrom?: string;
  /** A turn ran in the conversation, so it must be resumed even if we cannot read its file. */
  hasTurns?: boolean;
  /** What the user chose, which a resume asks for again. */
  chosen: Settings;
  /** What the agent last reported. */
  current: Settings;
  /** What the agent calls the model that it was last given, which may not be the name that it takes. */
  chosenModelShown?: string;
  usage: Usage;
  agentArgs: string[];
  /** The user trusted the folder for this session. */
  trust: boolean;
  /** The agent's home variables at the first launch: a resume must look for the conversation there. */
  homeVariables: Env;
  /** Where its conversation has gone so far. Missing for one that CodeTap never saw running. */
  provider?: ProviderPin;
  /** The session whose agent started this one. */
  parentId?: string;
  /** It was closed for being idle, so it comes back as it was. */
  closedIdle?: boolean;
  /** A tool's reply has told it what its agent lacks. */
  warned?: boolean;
  /** The session whose work this one reviews. It makes every launch of this one read-only. */
  reviewOf?: string;
  forkedFrom?: Session["forkedFrom"];
  /** A fork has the turns of its original that began before this time. */
  forkedAt?: number;
  /** The run that it was started for, and with which it closes. */
  openedFor?: string;
  /** Added to the environment of each of its launches. */
  variables?: Env;
  /** It was the worker of a task that has landed and was removed. */
  landed?: Session["landed"];
  /** Oldest first. */
  moves?: StoredMove[];
  /** The session that left this conversation when it moved. */
  movedTo?: string;
  /** Where it moves at a limit, in place of its project's list. */
  fallback?: string[];
  exit?: Exit;
  /** Read from the turns, and never stored here. */
  lastTurn?: Turn;
  /** Also read from the turns. It is not kept up to date in a live session's record. */
  unreadSince?: number;
  /** Read from the holds. */
  limitWait?: LimitWait;
}

export interface StoredMove {
  at: number;
  from: Pick<SessionRecord, "adapter" | "account"> & { name: string };
  to: StoredMove["from"];
  /** The session's title then, which a new agent must not replace with one about its first words. */
  title?: string;
  /** The session that now has the conversation that was left, if anything was said in it. */
  leftId?: string;
  /** The new conversation is a copy of the old one. */
  isCarried: boolean;
  isAutomatic?: boolean;
}

export interface ProviderPin {
  /** The variables that chose the provider and the account. */
  variables: Record<string, PinnedVariable>;
  /** They were a caller's own, and not those that the folder gives anyone. */
  isOwn: boolean;
}

export interface PinnedVariable {
  digest: string;
  /** Only if it is no secret. */
  value?: string;
}

/** The user's own notes. Only `label` stores them, so that no record that was read earlier can undo them. */
export interface StoredLabels {
  name: string | null;
  pinned: boolean;
  archived: boolean;
}

export const NO_LABELS: StoredLabels = { name: null, pinned: false, archived: false };
