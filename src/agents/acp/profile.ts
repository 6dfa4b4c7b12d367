import type { SessionUpdate } from "@agentclientprotocol/sdk";
import type { Env } from "../../platform/home.ts";
import type { Adapter, Launch } from "../adapter.ts";

/** Text that an agent sends as part of the reply, although the model did not write it. */
export interface Remark {
  /** `failure` and `refusal` say how the turn ended. `nothing` is left out. */
  as: "notice" | "retry" | "failure" | "refusal" | "nothing";
  text: string;
}

/** What we know of one agent beyond the protocol. An agent that the user adds has only a name, a look, a command and a caution. */
export interface Profile extends Pick<
  Adapter,
  "id" | "displayName" | "look" | "command" | "caution" | "releases" | "variables" | "signIn" | "keepsUnansweredPrompt"
> {
  args(launch: Launch): string[];
  /** Whether the agent must start the MCP bridge, although it offers MCP over HTTP. */
  needsBridge?(launch: Launch): boolean;
  /** Variables that win over the user's. */
  env?: Env;
  /** Its arguments give it our MCP server, so the protocol need not. */
  hasMcpInArgs?: true;
  /** The modes whose rights we know, least first, each with the values that its options then have. */
  modes?: Record<string, Record<string, string>>;
  /** The agent's own names for those modes. */
  modeAliases?: Record<string, string>;
  capabilities?: Partial<Adapter["capabilities"]>;
  /** Whether it may load this folder's settings unasked. Over ACP it never asks, so CodeTap does. */
  trusts?(cwd: string, env: Env): boolean;
  /** No other conversation of any agent has the same id. */
  hasUniqueIds?: true;
  /** The variable that names the model, for an agent that lists none. */
  modelVariable?: string;
  /** The model that a chunk names as the new one, for an agent that tells of it in no other way. */
  modelIn?(chunk: { text: string; command?: string }): string | undefined;
  /** Recognises a chunk that is surely no part of the reply. `command` is the one that runs, without its slash. */
  remarkIn?(chunk: { text: string; meta: Record<string, unknown>; command?: string }): Remark | undefined;
  /** Recognises a remark by its words alone, so the chunk may be the model's after all. */
  likelyRemark?(text: string): Remark | undefined;
  /** For an agent whose chunks have no id: this update comes between two messages of the model. */
  endsMessage?(update: SessionUpdate): boolean;
  /** The output of a call that it did not run, since another was denied. */
  skipped?: RegExp;
  /** What a call's `rawOutput` says better than its content and its status do. */
  resultIn?(rawOutput: unknown): { output?: string; hasFailed?: boolean };
  /** The subagent whose call has this `_meta`. */
  subagentIn?(meta: Record<string, unknown>): string | undefined;
  /** For an agent that does not mark a subagent's words: whether it says nothing itself until this call has ended. */
  awaitsSubagent?(rawInput: unknown): boolean;
  /** The tool whose request for permission is a list of questions. */
  questionTool?: string;
  /** The tool that proposes a plan, and the ids of its options. */
  plan?: { tool: string; approve: string; approveEdits: string };
  /** For an agent that retries a model call without a word: the file of JSON lines that has each failure. */
  failedCalls?: {
    path(launch: Launch, sessionId: string): string;
    in(record: unknown): { error: string; at: number } | undefined;
  };
  /** The methods by which it tells of a turn that no prompt began. */
  ownTurns?: { start: string; end: string };
}
