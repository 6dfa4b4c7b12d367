/** Writes made-up conversations in each agent's format, along with the outline that the user would have seen. */
import { claudeFormat } from "../../../src/agents/claude/reader.ts";
import { codexFormat } from "../../../src/agents/codex/reader.ts";
import { geminiFormat } from "../../../src/agents/gemini/reader.ts";

export type Step =
  | { type: "turn"; calls: number; ending: "reply" | "interrupt" | "crash" }
  | { type: "rewind"; turns: number }
  | { type: "compact" };

interface Writer {
  records: object[];
  prompt(text: string): void;
  calls(commands: string[], finished: boolean): void;
  reply(text: string): void;
  interrupt(): void;
  compact(): void;
  /** Goes back to before the prompt with this text, which is `turns` from the end. */
  rewind(text: string, turns: number): void;
}

export function claudeRecord(type: string, uuid: string, parentUuid: string | null, content: unknown): object {
  return { parentUuid, type, uuid, message: { role: type, content } };
}

function claudeWriter(): Writer {
  const records: object[] = [{ type: "attachment", uuid: "root", parentUuid: null }];
  const parents = new Map<string, string>();
  let leaf = "root";
  function add(type: string, content: unknown, more?: object): string {
    const uuid = `r${records.length}`;
    records.push({ ...claudeRecord(type, uuid, leaf, content), ...more });
    return (leaf = uuid);
  }
  return {
    records,
    prompt(text) {
      parents.set(text, leaf);
      add("user", text);
      add("attachment", "");
    },
    calls(commands, finished) {
      const uses = commands.map((id) =>
        add("assistant", [{ type: "tool_use", id, name: "Bash", input: { command: id } }]),
      );
      for (const [index, id] of finished ? commands.entries() : []) {
        add("user", [{ type: "tool_result", tool_use_id: id, content: "ok" }], { parentUuid: uses[index] });
      }
    },
    reply: (text) => void add("assistant", [{ type: "text", text }]),
    interrupt: () => void add("user", "[Request interrupted by user]"),
    compact() {
      add("system", "", { subtype: "compact_boundary", parentUuid: null });
      add("user", "Summary", { isCompactSummary: true });
    },
    rewind(text) {
      leaf = parents.get(text) ?? leaf;
    },
  };
}

function legacyCodexWriter(): Writer {
  const records: object[] = [];
  function add(type: string, payload: object): void {
    records.push({ timestamp: new Date(records.length).toISOString(), type, payload });
  }
  return {
    records,
    prompt: (message) => add("event_msg", { type: "user_message", message }),
    calls(commands, finished) {
      for (const cmd of commands) {
        add("response_item", {
          type: "function_call",
          name: "exec_command",
          call_id: cmd,
          arguments: JSON.stringify({ cmd }),
        });
      }
      for (const cmd of finished ? commands : [])
        add("response_item", { type: "function_call_output", call_id: cmd, output: "ok" });
    },
    reply: (text) =>
      add("response_item", { type: "message", role: "assistant", content: [{ type: "output_text", text }] }),
    interrupt: () => add("event_msg", { type: "turn_aborted" }),
    compact: () => add("compacted", { message: "Summary" }),
    rewind: (_text, turns) => add("event_msg", { type: "thread_rolled_back", num_turns: turns }),
  };
}

function geminiWriter(): Writer {
  const records: object[] = [{ sessionId: "s" }];
  /** The id under which the model now remembers each prompt. */
  const ids = new Map<string, string>();
  let last = "";
  function add(type: string, content: unknown, more?: object): { id: string } {
    const record = {
      id: `m${records.length}`,
      timestamp: new Date(records.length).toISOString(),
      type,
      content,
      ...more,
    };
    records.push(record);
    return record;
  }
  return {
    records,
    prompt(text) {
      ids.set((last = text), add("user", [{ text }]).id);
    },
    calls(commands, finished) {
      const bare = add("gemini", "", { model: "m" });
      const calls = commands.map((id) => ({
        id,
        name: "run_shell_command",
        args: { command: id },
        status: "scheduled",
      }));
      records.push({ ...bare, toolCalls: calls });
      if (!finished) return;
      const result = [{ functionResponse: { response: { output: "ok" } } }];
      records.push({ ...bare, toolCalls: calls.map((call) => ({ ...call, status: "success", result })) });
      add("user", result);
    },
    reply: (text) => void add("gemini", text, { model: "m" }),
    interrupt() {
      add("info", "Request cancelled.");
      records.push({ $rewindTo: ids.get(last) });
    },
    compact() {
      records.push({ $set: { sessionId: "s" } });
      add("user", [{ text: "<state_snapshot>Summary</state_snapshot>" }]);
      const removeIds = [...ids.values()];
      for (const text of [...ids.keys()].slice(-2)) {
        add("gemini", [{ text: "A copy" }]);
        ids.set(text, add("user", [{ text }]).id);
      }
      records.push({ $patch: { removeIds } });
    },
    rewind(text) {
      records.push({ $set: { sessionId: "s" } }, { $rewindTo: ids.get(text) });
      for (const dropped of [...ids.keys()].slice([...ids.keys()].indexOf(text))) ids.delete(dropped);
    },
  };
}

export const AGENTS = [
  { name: "claude", format: claudeFormat, writer: claudeWriter },
  { name: "codex", format: codexFormat, writer: legacyCodexWriter },
  { name: "gemini", format: geminiFormat, writer: geminiWriter },
];

export function plainTurns(count: number): Step[] {
  return Array.from({ length: count }, () => ({ type: "turn", calls: 1, ending: "reply" }));
}

/** It ends with one more turn, which settles the calls left open and makes a last rewind visible. */
export function play(writer: Writer, steps: Step[]): { records: object[]; expected: string[] } {
  const expected: string[] = [];
  const prompts: { text: string; index: number }[] = [];
  for (const [number, step] of [...steps, ...plainTurns(1)].entries()) {
    if (step.type === "compact") {
      writer.compact();
      expected.push("info: Conversation compacted");
      continue;
    }
    if (step.type === "rewind") {
      const dropped = prompts.splice(-step.turns);
      if (dropped[0]) writer.rewind(dropped[0].text, dropped.length);
      expected.length = dropped[0]?.index ?? expected.length;
    }
    const { calls, ending } = step.type === "turn" ? step : { calls: 0, ending: "reply" };
    const text = `prompt ${number} ✓`;
    prompts.push({ text, index: expected.push(`user: ${text}`) - 1 });
    writer.prompt(text);
    const commands = Array.from({ length: calls }, (_, index) => `run-${number}-${index}`);
    if (calls > 0) writer.calls(commands, ending === "reply");
    expected.push(
      ...commands.map((command) =>
        ending === "reply" ? `shell done: ${command} => ok` : `shell cancelled: ${command}`,
      ),
    );
    if (ending === "reply") writer.reply(`reply ${number}`);
    if (ending === "interrupt") writer.interrupt();
    if (ending !== "crash") expected.push(ending === "reply" ? `assistant: reply ${number}` : "info: Interrupted");
  }
  return { records: writer.records, expected };
}
