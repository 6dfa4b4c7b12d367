// The Responses API, as Codex uses it.
import type { ServerResponse } from "node:http";
import type { CallBlock, Dialect, Entry, Moves, Question, Reply, TextBlock } from "./dialect.ts";
import { call, describedOptions, newId, text, titleFor, wholeText } from "./dialect.ts";
import { openEvents } from "./http.ts";

type Part = { text?: string; encrypted_content?: string };
type Tool = { name?: string; tools?: Tool[] };
type Item = { type?: string; role?: string; content?: Part[] | null; output?: string | Part[]; tools?: Tool[] };
type Body = {
  model: string;
  input: Item[];
  tools?: Tool[];
  text?: { format?: { schema?: { properties?: Record<string, unknown> } } };
  client_metadata?: Record<string, string>;
};
type Emit = ReturnType<typeof openEvents>;

const INJECTED = [
  /^\s*<\/?(environment_context|image|turn_aborted|user_shell_command|skill)\b/,
  /^# AGENTS\.md/,
  /^Another language model started to solve this problem/,
];
// By default a script yields to the model after 30 s, and the turn would end while its approval is still open.
const PATIENT = '// @exec: {"yield_time_ms": 3600000}';
const USAGE = { input_tokens: 12_000, output_tokens: 20, total_tokens: 12_020 };

export const openai: Dialect = {
  agent: "codex",
  path: /^\/v1\/responses$/,
  read(raw) {
    const body = raw as Body;
    const entries = body.input.flatMap(entriesOf);
    return {
      model: body.model,
      entries,
      sideAnswer: sideAnswer(body, entries),
      isSubagent: body.client_metadata?.["x-openai-subagent"] !== undefined,
      moves: moves(body),
      send: stream,
    };
  },
  errorBody: (_status, message) => ({ error: { message, type: "scripted_error" } }),
  planHeaders: (windows) =>
    Object.fromEntries(
      windows.flatMap(({ minutes, usedPercent, resetsAt }, index) => {
        const name = `x-codex-${index === 0 ? "primary" : "secondary"}`;
        return [
          [`${name}-used-percent`, usedPercent],
          [`${name}-window-minutes`, minutes],
          [`${name}-reset-at`, resetsAt],
        ];
      }),
    ),
  limitBody: (resetsAt) => ({ error: { type: "usage_limit_reached", plan_type: "plus", resets_at: resetsAt } }),
};

function entriesOf({ type, role, content, output }: Item): Entry[] {
  if (output !== undefined) {
    return [{ kind: "result", text: typeof output === "string" ? output : output.map((part) => part.text).join("\n") }];
  }
  return (content ?? []).flatMap((part): Entry[] => {
    // A subagent gets its task as a message from its parent.
    const own = type === "agent_message" ? part.encrypted_content : role === "user" && part.text;
    return own && !INJECTED.some((pattern) => pattern.test(own)) ? [{ kind: "prompt", text: own }] : [];
  });
}

function sideAnswer(body: Body, entries: Entry[]): string | undefined {
  const turn = JSON.parse(body.client_metadata?.["x-codex-turn-metadata"] ?? "{}") as { request_kind?: string };
  if (turn.request_kind === "compaction") return "Scripted summary.";
  if (!body.text?.format?.schema?.properties?.title) return undefined;
  return JSON.stringify({ title: titleFor(entries.at(-1)?.text.split("User prompt:").at(-1) ?? "") });
}

function moves(body: Body): Moves {
  const tools = [...(body.tools ?? []), ...body.input.flatMap((item) => item.tools ?? [])];
  const offered = new Set(tools.flatMap((tool) => tool.tools ?? [tool]).map((tool) => tool.name));
  // Most models have "code mode", where a tool that is not offered directly is called from a script.
  const invoke = (name: string, inputs: unknown[]): Reply => {
    if (!offered.has("exec") || offered.has(name) || name.includes(".")) return inputs.map((one) => call(name, one));
    const calls = inputs.map((input) => `tools.${name}(${JSON.stringify(input)})`);
    const all = calls.length === 1 ? calls.join() : `Promise.allSettled([${calls.join(", ")}])`;
    return [call("exec", `${PATIENT}\ntext(await ${all});`)];
  };
  const escalation = { sandbox_permissions: "require_escalated", justification: "May I run this?" };
  return {
    run: (commands) =>
      invoke(
        "exec_command",
        commands.map((cmd) => ({ cmd, ...escalation })),
      ),
    write: (path, content) =>
      invoke("apply_patch", [
        `*** Begin Patch\n*** Add File: ${path}\n${content.trimEnd().replace(/^/gm, "+")}\n*** End Patch\n`,
      ]),
    ask: (questions) => [
      offered.has("request_user_input_async") && !isPlanning(body) ? askAndGoOn(questions) : askAndWait(questions),
    ],
    plan: (plan) => [[text(`<proposed_plan>\n${plan}\n</proposed_plan>`)]],
    subagent: (message) => [
      call("collaboration.spawn_agent", { task_name: newId("sub"), message, fork_turns: "none" }),
    ],
    call: (name, input) => invoke(name, [input]),
  };
}

function isPlanning(body: Body): boolean {
  const modes = JSON.stringify(body.input).match(/<collaboration_mode>#.{0,40}/g);
  return modes?.at(-1)?.includes("Plan") ?? false;
}

function askAndGoOn(questions: Question[]): CallBlock {
  return call("request_user_input_async", {
    questions: questions.map(({ question, options }) => ({ title: question, ...(options.length > 0 && { options }) })),
  });
}

function askAndWait(questions: Question[]): CallBlock {
  return call("message_user.request_user_input", {
    questions: questions.map((one) => ({
      id: one.header.toLowerCase().replace(/\W+/g, "_"),
      header: one.header,
      question: one.question,
      options: describedOptions(one),
    })),
  });
}

function callItem({ name: tool, input }: CallBlock): object {
  if (typeof input === "string") return { type: "custom_tool_call", call_id: newId("call"), name: tool, input };
  const [, namespace, name = tool] = /^(.+)\.(.+)$/.exec(tool) ?? /^(mcp__.+?)__(.+)$/.exec(tool) ?? [];
  return { type: "function_call", call_id: newId("call"), namespace, name, arguments: JSON.stringify(input) };
}

async function streamMessage(emit: Emit, block: TextBlock): Promise<object> {
  const item = { type: "message", id: newId("msg"), role: "assistant", content: [] };
  emit({ item }, "response.output_item.added");
  let whole = "";
  for await (const delta of block.chunks) {
    emit({ item_id: item.id, delta }, "response.output_text.delta");
    whole += delta;
  }
  return { ...item, content: [{ type: "output_text", text: whole }] };
}

async function streamReasoning(emit: Emit, block: TextBlock): Promise<object> {
  const item = { type: "reasoning", id: newId("rs"), summary: [] };
  const place = { item_id: item.id, summary_index: 0 };
  const whole = await wholeText(block);
  emit({ item }, "response.output_item.added");
  emit(place, "response.reasoning_summary_part.added");
  emit({ ...place, delta: whole }, "response.reasoning_summary_text.delta");
  emit({ ...place, text: whole }, "response.reasoning_summary_text.done");
  return { ...item, summary: [{ type: "summary_text", text: whole }] };
}

async function stream(response: ServerResponse, reply: Reply): Promise<void> {
  const emit = openEvents(response);
  const id = newId("resp");
  emit({ response: { id } }, "response.created");
  for (const block of reply) {
    const streamText = block.kind === "text" ? streamMessage : streamReasoning;
    const item = block.kind === "call" ? callItem(block) : await streamText(emit, block);
    emit({ item }, "response.output_item.done");
  }
  emit({ response: { id, usage: USAGE } }, "response.completed");
  response.end();
}
