import type { LimitFigure } from "../facets.ts";
import type { JsonRecord } from "./format.ts";
import type { Tree } from "./saved.ts";

/** What one reply took, or a cost that the agent reports apart from its replies. */
export interface Spent {
  /**
   * The key is the same in every record and file that repeats this reply. Of several counts under one key, the highest
   * is kept.
   */
  key: string;
  at: number;
  model?: string;
  /** It includes the cached tokens. */
  input?: number;
  cached?: number;
  /** It includes the tokens of thinking. */
  output?: number;
  costUsd?: number;
}

export interface TokenReader {
  /** What a later reader needs to go on after the last record. It is stored as JSON. */
  readonly memory: unknown;
  /** Where the conversation ran, for a file that is not listed. */
  readonly cwd?: string;
  /** The newest figure that it has read. */
  readonly limits?: LimitFigure;
  /** Whether a line is worth parsing. It only saves time. */
  wants(line: Buffer): boolean;
  /** It is given records in file order, and may be given the last one again. */
  read(record: JsonRecord): Spent[];
}

/** How the tokens in an agent's files are counted. */
export interface TokenFormat {
  /** With no memory, it begins at the start of a file. */
  createReader(memory: unknown): TokenReader;
  /** Where the files of a conversation's subagents are, if not among those of `saved.trees`. */
  subagents?(path: string): Tree[];
}
