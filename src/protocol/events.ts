import type { IndexProgress } from "./history.ts";
import type { Item, Timeline } from "./item.ts";
import type { JoinedMachine } from "./joined-machine.ts";
import type { Message } from "./message.ts";
import type { PullRequestSummary } from "./pull-request.ts";
import type { OpenRequest } from "./request.ts";
import type { Review } from "./review.ts";
import type { Session } from "./session.ts";
import type { Task } from "./task.ts";
import type { Turn } from "./turn.ts";
import type { Limit } from "./usage.ts";

export const PROTOCOL = 1;
export const HEARTBEAT_MS = 5000;
/** After this a link counts as dead. */
export const SILENCE_MS = HEARTBEAT_MS * 2 + 2000;
/** Browsers cannot set headers on a WebSocket, and URLs get logged, so the token rides as a second subprotocol. */
export const SUBPROTOCOL = "codetap";
export const TOKEN_SUBPROTOCOL_PREFIX = "bearer.";
/** A local command names its process, so that one in the shell of an agent started by hand counts as that agent. */
export const CALLER_HEADER = "codetap-caller";
/** A local command also sends the names of its variables, which show an agent that CodeTap does not follow. */
export const VARIABLES_HEADER = "codetap-variables";
export const CLOSE_REVOKED = 4401;
/** On a stream to a joined machine. It is the standard's "try again later". */
export const CLOSE_OFFLINE = 1013;

/** The first frame on every connection. */
export interface Snapshot {
  type: "snapshot";
  protocol: number;
  /** Names this run of the daemon. */
  epoch: string;
  seq: number;
  /** Names the daemon's build; a page of another build offers a reload. */
  build: string;
  /** If any is joined. */
  machines?: JoinedMachine[];
  /** If an agent has told of any. */
  limits?: Limit[];
  /** Live sessions, and saved ones that hold unsettled messages or a request. */
  sessions: Session[];
  requests: OpenRequest[];
  /** Those that are neither delivered nor cancelled. */
  messages: Message[];
  tasks: Task[];
}

export type TimelineChange =
  | ({ type: "timeline" } & Timeline)
  | { type: "item.added"; item: Item; replaces?: string }
  | { type: "item.updated"; item: Item }
  | { type: "item.delta"; id: string; text: string }
  | { type: "item.removed"; id: string };

export type Change =
  | { type: "session"; session: Session }
  | { type: "session.removed"; sessionId: string }
  | { type: "request.opened"; request: OpenRequest }
  | { type: "request.closed"; id: string; sessionId: string }
  | { type: "message"; message: Message }
  | { type: "turn"; sessionId: string; turn: Turn }
  | { type: "task"; task: Task }
  | { type: "task.removed"; taskId: string; sessionId: string }
  | { type: "review"; sessionId: string; review: Review }
  /** A session has a new checkpoint, its restores have changed, or more is known of one of its turns. */
  | { type: "files"; sessionId: string }
  | { type: "pull-request"; sessionId: string; pullRequest: PullRequestSummary }
  | (TimelineChange & { sessionId: string });

export function sessionOf(change: Change): string {
  if ("sessionId" in change) return change.sessionId;
  if (change.type === "session") return change.session.sessionId;
  if (change.type === "task") return change.task.sessionId;
  return change.type === "message" ? change.message.sessionId : change.request.sessionId;
}

/** All the joined machines, when one comes, goes or changes its state. */
export interface MachinesChange {
  type: "machines";
  machines: JoinedMachine[];
}

/** All that is known of the plans, when any of it changes. Nothing is sent when a reset passes. */
export interface LimitsChange {
  type: "limits";
  limits: Limit[];
}

/** Many saved sessions changed, or indexing went on: list them again. Without `progress`, the index is complete. */
export interface HistoryChange {
  type: "history";
  progress?: IndexProgress;
}

/** Bytes for a terminal emulator. With `size`, reset it to that size first. */
export interface TerminalOutput {
  type: "terminal";
  sessionId: string;
  /** It is the user's shell, and not the agent. */
  shell?: boolean;
  /** That shell has ended. */
  ended?: true;
  data: string;
  size?: { columns: number; rows: number };
}

/** `seq` counts up by one on each connection. After a gap, connect again. */
export type ServerFrame =
  | Snapshot
  | ((Change | HistoryChange | LimitsChange | MachinesChange | TerminalOutput | { type: "heartbeat" }) & {
      seq: number;
    });

/** A terminal to stream. While no desk is attached, it takes `size`. */
export interface TerminalWish {
  sessionId: string | null;
  shell?: boolean;
  size?: { columns: number; rows: number };
}

/**
 * A new connection hears the item changes of every session. `watch` narrows that to the named ones and is answered with
 * a `timeline` for each that is new. `terminal` streams one session's screen, or none. `visible` names the session
 * that the user is looking at, which spares that device its notifications; it lapses unless each heartbeat repeats it.
 */
export type ClientFrame =
  | { type: "watch"; sessionIds: string[] }
  | ({ type: "terminal" } & TerminalWish)
  | { type: "visible"; sessionId: string | null };
