import { CodeTapError } from "../../../protocol/errors.ts";

/** A hook can format the work, and the base can move while the checks run. Each takes one more round. */
export const MOST_ROUNDS = 4;

/** What a merge and a pull request both need. */
export interface Delivery {
  /** The files that the worker was asked to resolve. */
  conflicts: string[];
  /** For the commit of what is not committed. */
  message: string;
  /** The user has written the message, so it is used also if everything is committed. */
  isOwnMessage?: boolean;
  /** Hears of the work before anything changes, and of each later state of it. It may refuse. */
  onWork?(work: { content: string; draft: string }): Promise<void>;
  /** Without one, the work lands unchecked. */
  gate?: Gate;
}

/** Lets through only a tree on which the checks have passed. */
export interface Gate {
  admits(content: string): boolean;
  /**
   * Call it when these files of the base have come into the worktree. `hasReplaced` says that some replaced the set-
   * up's.
   */
  merged: (paths: string[], hasReplaced: boolean) => void;
  /** Runs the checks on the worktree as it is now. It throws if one fails. */
  check(): Promise<void>;
}

export function neverStill(): CodeTapError {
  return new CodeTapError(
    "conflict",
    "Nothing landed, because the files or the base changed each time that the checks ran. Stop what changes them, and land again.",
  );
}

export function nothingToLand(): CodeTapError {
  return new CodeTapError("conflict", "The task has changed nothing, so there is nothing to land. Remove it.");
}
