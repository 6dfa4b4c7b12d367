import { join } from "node:path";
import type { Adapter } from "../../../src/agents/adapter.ts";
import { ADAPTERS } from "../../../src/agents/registry.ts";
import { Backups } from "../../../src/features/trim/backups.ts";
import { trimFiles, undoFiles } from "../../../src/features/trim/rewrite.ts";
import { survey } from "../../../src/features/trim/survey.ts";
import type { Conversation, WeighedCall } from "../../../src/features/trim/survey.ts";
import type { AgentId } from "../../support/agents.ts";
import { scratchFolder } from "../scratch.ts";

export const MARKER = "[Trimmed to save context";

export type Call = { id: string; args: Record<string, unknown>; output: string };

/** The records of each agent for its start, and for a turn with one call. */
export const WRITERS: Record<AgentId, { header: object; turn(call: Call, parent: string | null): object[] }> = {
  claude: {
    header: { type: "user", uuid: "start", parentUuid: null, version: "2.1.358", message: { content: "Start" } },
    turn: ({ id, args, output }, parent) => [
      { type: "user", uuid: `${id}-prompt`, parentUuid: parent ?? "start", message: { content: `Do ${id}` } },
      {
        type: "assistant",
        uuid: `${id}-use`,
        parentUuid: `${id}-prompt`,
        message: { content: [{ type: "tool_use", id, name: "Fetch", input: args }] },
      },
      {
        type: "user",
        uuid: id,
        parentUuid: `${id}-use`,
        message: { content: [{ type: "tool_result", tool_use_id: id, content: output }] },
      },
    ],
  },
  codex: {
    header: { type: "session_meta", payload: { id: "thread" } },
    turn: ({ id, args, output }) => [
      { type: "event_msg", payload: { type: "user_message", message: `Do ${id}` } },
      {
        type: "response_item",
        payload: { type: "function_call", call_id: id, name: "fetch", arguments: JSON.stringify(args) },
      },
      { type: "response_item", payload: { type: "function_call_output", call_id: id, output } },
    ],
  },
  gemini: {
    header: { sessionId: "session", projectHash: "hash" },
    turn({ id, args, output }) {
      const result = [{ functionResponse: { id, name: "fetch", response: { output } } }];
      const content = [{ functionCall: { id, name: "fetch", args } }];
      return [
        { id: `${id}-prompt`, type: "user", content: [{ text: `Do ${id}` }] },
        { id: `${id}-use`, type: "gemini", content: "", toolCalls: [{ id, name: "fetch", args, status: "scheduled" }] },
        { id: `${id}-use`, type: "gemini", toolCalls: [{ id, name: "fetch", args, status: "success", result }] },
        { id: `${id}-result`, type: "user", content: result },
        { $patch: { updates: [{ id: `${id}-use`, content, toolCalls: [{ id, result }] }] } },
      ];
    },
  },
};

export function turns(agent: AgentId, calls: Call[], parent: string | null = null): object[] {
  return calls.flatMap((call, index) => WRITERS[agent].turn(call, calls[index - 1]?.id ?? parent));
}

export function heavy(id: string): Call {
  return { id, args: { path: "a.txt", content: `${id} argument `.repeat(100) }, output: `${id} output `.repeat(100) };
}

/** One conversation file, with backups of its own. */
export class Trimmable {
  readonly adapter: Adapter;
  readonly conversation: Conversation;
  readonly folder = join(scratchFolder(), "backups");
  readonly backups = new Backups(this.folder);
  checkFree = async (): Promise<void> => undefined;

  constructor(agent: AgentId, path: string, conversationId = "thread") {
    this.adapter = ADAPTERS.find(({ id }) => id === agent)!;
    const format = this.adapter.trim!;
    this.conversation = { format, ...(format.files?.(path, conversationId) ?? { own: [{ path, length: Infinity }] }) };
  }

  async calls(): Promise<WeighedCall[]> {
    return (await survey(this.conversation)).filter(({ bytes }) => bytes > 0);
  }

  async ids(): Promise<string[]> {
    return (await this.calls()).map(({ id }) => id).toSorted();
  }

  trim(callIds: string[]): Promise<void> {
    const { conversation, backups, checkFree } = this;
    return trimFiles({ conversation, backups, checkFree, number: backups.numbers().length + 1 }, new Set(callIds));
  }

  undo(): Promise<void> {
    const { conversation, backups, checkFree } = this;
    return undoFiles({ conversation, backups, checkFree, number: backups.numbers().length });
  }
}
