import type { Env } from "../../platform/home.ts";
import { followConversation } from "./follow.ts";
import type { ConversationChange, ConversationFormat, FollowedConversation } from "./format.ts";
import { type Page, type PageOptions, readPage } from "./page.ts";
import type { SavedConversations } from "./saved.ts";
import type { TokenFormat } from "./tokens.ts";

/** Where a conversation is. `path` is its file. If that is a database with many conversations, `id` says which. */
export interface ConversationPlace {
  id: string | null;
  path: string;
}

/** For an agent that keeps each conversation in a file of records. Search, export and kept copies stand on this. */
export interface ConversationFiles {
  format: ConversationFormat;
  saved: SavedConversations;
  /** Without it, its tokens are not counted. */
  tokens?: TokenFormat;
}

/** What a list shows of a conversation. */
export interface ListedConversation extends ConversationPlace {
  id: string;
  cwd: string;
  title: string | null;
  firstPrompt: string | null;
  modifiedAt: number;
}

export interface Copying {
  /** Resolves once what was there at the start has been copied. Missing if there was nothing. */
  readonly first: Promise<void> | undefined;
  close(): void;
}

/** An agent's own record of its conversations. Those in `files` are listed from there; any others by `list`. */
export interface History {
  files?: ConversationFiles;
  /**
   * For conversations that the agent keeps in another form: keeps a copy of each as one of `files`, until it is closed.
   * `journalIn(homeVariables)` is the folder for them.
   */
  copy?(homeVariables: Env, failed: (error: unknown) => void): Copying;
  list?(homeVariables: Env): Promise<ListedConversation[]>;
  page(place: ConversationPlace, options: PageOptions): Promise<Page>;
  /** Reads the end now, then reports what is added. The conversation need not exist yet. */
  follow(place: ConversationPlace, onChange: (change: ConversationChange) => void): FollowedConversation;
  /** If a process that is not ours may have the conversation open, this gives a sentence that says so. */
  openElsewhere?(id: string, where: { cwd: string; env: Env }, ourPids: number[]): Promise<string | undefined>;
  /** For a conversation with no reply: whether the agent has dropped its prompts, so that it must be begun again. */
  isForgotten?(path: string): boolean;
}

export function historyInFiles(files: ConversationFiles): History {
  return {
    files,
    page: ({ path }, options) => readPage(files.format, path, options),
    follow: ({ path }, onChange) => followConversation(files.format, path, onChange),
  };
}
