import type { ToolItem } from "../protocol/item.ts";
import type { JsonSchema, RunUsage } from "../protocol/run.ts";
import type { Launch, LaunchPlan } from "./adapter.ts";
import type { Ending, JsonRecord } from "./conversation/format.ts";
import type { LimitFigure } from "./facets.ts";

/** How an agent runs one turn with no terminal: the prompt on stdin, and lines of JSON on stdout. */
export interface HeadlessSupport {
  /**
   * Throws for an untrusted folder, unless the agent refuses that itself. `schema` is for the agent's own structured
   * output, if that takes it. The prompt asks for it too, and the last message must be the JSON.
   */
  prepare(launch: Launch, schema?: JsonSchema): Promise<LaunchPlan>;
  /** A daemon that takes over reads the output again from its start, and must get the same events. */
  createReader(launch: Launch): (record: JsonRecord) => HeadlessEvent[];
  /** Explains the exit of an agent whose output had neither `done` nor `failed`. */
  explainExit?(stderr: string, code: number | null): HeadlessFailure | undefined;
  /** Undefined until the file exists. */
  findFile(launch: Launch, conversationId: string): string | undefined;
}

export interface HeadlessFailure {
  code: "not_signed_in" | "untrusted_folder" | "api_error" | "not_found" | "agent_failed";
  /** In the agent's own words. */
  cause: string;
}

export type HeadlessEvent =
  | { type: "conversation"; id: string }
  | { type: "model"; model: string }
  | { type: "text"; delta: string }
  /** A message is complete. With no deltas before it, they are made from `text`. */
  | { type: "message"; text: string }
  /** The call as it is now: first running, then with its result. */
  | { type: "tool"; item: ToolItem }
  | { type: "limits"; figure: LimitFigure }
  | { type: "retry"; text: string }
  /** A refusal or a limit that the conversation's file does not record. It overrides `done` and `failed`. */
  | { type: "ending"; ending: Ending }
  | { type: "done"; usage: RunUsage }
  | ({ type: "failed" } & HeadlessFailure);
