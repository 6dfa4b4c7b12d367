import type { Item, Timeline } from "../../protocol/item.ts";
import type { Usage } from "../../protocol/session.ts";
import type { Outcome, Turn } from "../../protocol/turn.ts";
import type { LimitFigure } from "../facets.ts";
import type { Transcript } from "./transcript.ts";

export type JsonRecord = Record<string, unknown>;

export type RecordReader = (record: JsonRecord) => void;

/** The first `length` bytes of a file. */
export interface FilePart {
  path: string;
  length: number;
}

/** How one agent's files are read. Paging and following are written once, on top of this. */
export interface ConversationFormat {
  /**
   * The reader is given records in file order, starting at any line. Whatever line it starts at, the transcript must
   * hold the newest items of the whole conversation with none missing between them; when it cannot tell, it calls
   * `needEarlier`.
   */
  createReader(transcript: Transcript): RecordReader;
  /** The parts of other files that this one continues, oldest first. */
  earlierParts?: (path: string) => FilePart[];
  /** For files that are one JSON document instead of lines. */
  isDocument?(path: string): boolean;
  /** Where the steps of a subagent are, that a call in this file started. */
  subagent(path: string, call: SubagentCall): ConversationFile | undefined;
}

export interface ConversationFile {
  path: string;
  format: ConversationFormat;
}

export interface SubagentCall {
  id: string;
  /** The agent's id for the subagent, once the file has it. */
  agentId?: string;
  prompt?: string;
}

/** What a conversation file says about itself, as far as it has been read. */
export interface ConversationFacts {
  title?: string;
  model?: string;
  usage?: Usage;
  limits?: LimitFigure;
  /** The types of the records that were left out because the reader does not know them. */
  unknown?: string[];
}

/** A tool call that has no result yet, in the agent's own terms. */
export interface OpenCall {
  /** The id of its item. */
  id: string;
  name: string;
  input: unknown;
}

/** How the agent says that a turn ended. A reply or a tool call after it takes it back, as when a hook makes it go on. */
export interface TurnEnd extends Pick<Turn, "reason" | "cause" | "resetsAt"> {
  outcome: Exclude<Outcome, "running">;
  at: number;
}

/** An end whose time is that of its record. */
export type Ending = Omit<TurnEnd, "at">;

export type ConversationChange =
  | { type: "turn-ended"; end: TurnEnd }
  /** The newest end is taken back. */
  | { type: "turn-resumed" }
  | { type: "added"; item: Item }
  | { type: "updated"; item: Item }
  | { type: "facts"; facts: ConversationFacts }
  /** A rewind or a rewrite: take the newest page again. */
  | { type: "reset" };

/** A conversation that is being followed. */
export interface FollowedConversation {
  /** Reads what was appended, now, and reports the changes before it returns. */
  catchUp(): void;
  newestPage(limit: number): Timeline;
  openCalls(): OpenCall[];
  /** For a rewind that the file will show only later: drops this item and all after it. */
  dropFrom(itemId: string): void;
  readonly facts: ConversationFacts;
  /** Those among the newest items, oldest first. */
  readonly turnEnds: readonly TurnEnd[];
  close(): void;
}
