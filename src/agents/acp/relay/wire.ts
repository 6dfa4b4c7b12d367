// What the daemon and a relay say to each other, as lines of JSON. A relay may be older than its daemon, so only add to this.
import { join } from "node:path";
import type { CreateElicitationRequest, RequestPermissionRequest, SessionUpdate } from "@agentclientprotocol/sdk";

/** The project's `NODE_OPTIONS` reach the agent under this name, since they are not meant for the relay. */
export const NODE_OPTIONS_VARIABLE = "CODETAP_NODE_OPTIONS";

export interface CallError {
  code: number;
  message: string;
  data?: unknown;
}

export type Ask = { permission: RequestPermissionRequest } | { form: CreateElicitationRequest };

export interface AgentExit {
  code: number | null;
  signal: string | null;
  /** The end of its standard error, or why it could not be started. */
  lastWords: string;
}

/** A `note` and a `memory` are the daemon's own, and the relay only keeps them. */
export type Happening =
  /** It stands for all the entries up to its number. */
  | { type: "kept"; memory: unknown }
  | { type: "called"; key: string; note: unknown }
  | { type: "replied"; key: string; result?: unknown; error?: CallError }
  | { type: "update"; sessionId: string; update: SessionUpdate }
  | { type: "asked"; ask: Ask }
  /** With no note, the request was withdrawn or cancelled. */
  | { type: "answered"; asked: number; note?: unknown }
  | { type: "cancelled" }
  /** A call or a notification that the protocol does not have. */
  | { type: "extension"; method: string; params: unknown }
  | { type: "noise"; text: string }
  | ({ type: "exited" } & AgentExit);

export type Entry = Happening & { n: number; at: number };

export type Order =
  /** The relay sends the entries after this one, then `CAUGHT_UP`, then each new one. */
  | { type: "follow"; after: number }
  | { type: "call"; key: string; method: string; params: unknown; note: unknown }
  | { type: "answer"; asked: number; result: unknown; note: unknown }
  | { type: "cancel"; sessionId: string }
  | { type: "keep"; upTo: number; memory: unknown };

export const CAUGHT_UP = { type: "caught-up" } as const;

export function logPath(folder: string): string {
  return join(folder, "relay.jsonl");
}

export function toLine(value: unknown): string {
  return `${JSON.stringify(value)}\n`;
}
