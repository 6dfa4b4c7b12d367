import type { Env } from "../../platform/home.ts";
import type { JsonRecord } from "./format.ts";

/** A folder of conversation files. */
export interface Tree {
  root: string;
  /** The names of the folders to look into, level by level. */
  levels: RegExp[];
  /** The names of the files. */
  files: RegExp;
}

export interface Identity {
  conversationId: string;
  /** Missing when nothing says where it ran. */
  cwd?: string;
  /** Of several files of one conversation, that of the highest rank counts, and then the newest. */
  rank?: number;
  /** Its first turns may be in another file. */
  continues?: boolean;
  /** The user archived it in the agent. */
  archived?: boolean;
  /** It began in the agent's mode for scripts. */
  isScripted?: boolean;
}

/** Where an agent keeps its conversations, and how to tell whose a file is. Listing and search stand on this. */
export interface SavedConversations {
  trees(env: Env): Tree[];
  /**
   * From the records up to the first prompt. Undefined for a file that is no conversation of the user's, such as a
   * subagent's. `folders` are those where other conversations ran.
   */
  identify(path: string, records: JsonRecord[], folders: () => Iterable<string>): Identity | undefined;
  /**
   * The part of a line that is worth parsing on the way to the first prompt. It only saves time: where it leads to no
   * prompt or no folder, every line is read.
   */
  skim(line: Buffer): Buffer | undefined;
  /** The other files that it takes to read and resume a conversation, such as its subagents'. */
  companions(path: string, conversationId: string): Promise<string[]> | string[];
  /** What marks the lines that hold a title. A later marker's title wins. */
  titleMarkers: Buffer[];
  /** For an agent that keeps titles in a file of their own, one record for each. */
  titles?: { path(env: Env): string; read(record: JsonRecord): { conversationId: string; title: string } | undefined };
}
