// The Messages API, as Claude Code uses it.
import { createHash } from "node:crypto";
import type { ServerResponse } from "node:http";
import type { Block, Dialect, Entry, Moves, Reply } from "./dialect.ts";
import { call, describedOptions, newId, titleFor, wholeText } from "./dialect.ts";
import { openEvents, sendJson } from "./http.ts";
import { spentWindow } from "./plans.ts";

type Part = { type: string; text?: string; content?: Content; input?: unknown; signature?: string };
type Content = string | Part[];
type Message = { role: string; content: Content };
type Body = {
  model: string;
  messages: Message[];
  system?: Content;
  tools?: { name?: string }[];
  stream?: boolean;
  output_config?: { format?: { schema?: { properties?: Record<string, unknown> } } };
};

const REMINDER = /<system-reminder>[^]*?<\/system-reminder>/g;
const INJECTED = [
  "[Request interrupted by user",
  "[Plan written by Claude",
  "This session is being continued from a previous conversation",
  "[structured-output-enforce]",
  "[Image: source:",
  "<task-notification>",
  "<command-",
  "<local-command-",
  "<bash-",
];
// A prompt typed during a turn reaches the model inside this wording.
const MID_TURN = /The user sent a new message while you were working:\n([^]*?)\n\nThis is how /g;
const PLAN_FILE = /(?:create your plan at|plan file already exists at) (.+?\.md)/g;
const SIGNED = "c2NyaXB0ZWQg";
const USAGE = { input_tokens: 12_000, output_tokens: 20 };
const ERROR_TYPES: Record<number, string> = {
  400: "invalid_request_error",
  401: "authentication_error",
  403: "permission_error",
  404: "not_found_error",
  429: "rate_limit_error",
  529: "overloaded_error",
};

export const anthropic: Dialect = {
  agent: "claude",
  path: /^\/v1\/messages$/,
  read(raw) {
    const body = raw as Body;
    const entries = body.messages.flatMap(entriesOf);
    return {
      model: body.model,
      entries,
      sideAnswer: sideAnswer(body, entries),
      isSubagent: textOf(body.system).includes("cc_is_subagent=true"),
      answerTool: body.tools?.find(({ name }) => name === "StructuredOutput")?.name,
      moves: moves(body),
      async send(response, reply) {
        const objection = staleThinking(body.messages);
        if (objection) return sendJson(response, 400, anthropic.errorBody(400, objection));
        return (body.stream ? stream : sendWhole)(response, body, reply);
      },
    };
  },
  errorBody: (status, message) => ({ type: "error", error: { type: ERROR_TYPES[status] ?? "api_error", message } }),
  planHeaders(windows) {
    const spent = spentWindow(windows);
    const claim = spent ?? windows[0];
    if (!claim) return {};
    const fields = [
      ["status", spent ? "rejected" : "allowed"],
      ["reset", claim.resetsAt],
      ["representative-claim", claim.minutes > 300 ? "seven_day" : "five_hour"],
      ...windows.flatMap(({ minutes, usedPercent, resetsAt }) => [
        [`${minutes > 300 ? "7d" : "5h"}-utilization`, (usedPercent / 100).toFixed(2)],
        [`${minutes > 300 ? "7d" : "5h"}-reset`, resetsAt],
      ]),
    ];
    return Object.fromEntries(fields.map(([name, value = ""]) => [`anthropic-ratelimit-unified-${name}`, value]));
  },
  limitBody: () => anthropic.errorBody(429, "scripted limit"),
};

function partsOf(content: Content = []): Part[] {
  return typeof content === "string" ? [{ type: "text", text: content }] : content;
}

function textOf(content: Content | undefined): string {
  return partsOf(content)
    .flatMap((part) => part.text ?? [])
    .join("\n");
}

function entriesOf({ role, content }: Message): Entry[] {
  if (role === "assistant") return [];
  return partsOf(content).flatMap((part): Entry[] => {
    const whole = part.text ?? textOf(part.content);
    const own = whole.replace(REMINDER, "").trim();
    const midTurn = [...whole.matchAll(MID_TURN)].map(([, text = ""]): Entry => ({ kind: "prompt", text }));
    if (part.type === "tool_result") return [{ kind: "result", text: own }, ...midTurn];
    if (midTurn.length > 0) return midTurn;
    return role === "user" && own && !INJECTED.some((start) => own.startsWith(start))
      ? [{ kind: "prompt", text: own }]
      : [];
  });
}

/** As the real API does, it binds a thinking block to what came before it. Only the tool calls count here. */
function signatureAfter(messages: Message[]): string {
  const calls = messages
    .flatMap(({ content }) => partsOf(content))
    .filter(({ type }) => type === "tool_use" || type === "tool_result")
    .map(({ input, content }) => input ?? textOf(content).replace(REMINDER, "").trim());
  return SIGNED + createHash("sha256").update(JSON.stringify(calls)).digest("base64");
}

/** The real API's refusal of a thinking block whose history was edited. A signature that is not ours passes. */
function staleThinking(messages: Message[]): string | undefined {
  for (const [at, { content }] of messages.entries()) {
    const part = partsOf(content).findIndex(
      ({ signature }) => signature?.startsWith(SIGNED) && signature !== signatureAfter(messages.slice(0, at)),
    );
    if (part >= 0)
      return (
        `messages.${at}.content.${part}: Invalid \`signature\` in \`thinking\` block. The block is bound to a different ` +
        'conversation. Remove the block, or set `thinking.block_binding.prefix_mismatch_behavior` to "drop_block".'
      );
  }
  return undefined;
}

function sideAnswer(body: Body, entries: Entry[]): string | undefined {
  const last = entries.at(-1)?.text ?? "";
  const wanted = body.output_config?.format?.schema?.properties ?? {};
  if ("title" in wanted)
    return JSON.stringify({ title: titleFor(/<session>([^]*?)<\/session>/.exec(last)?.[1] ?? last) });
  if ("name" in wanted) return JSON.stringify({ name: "scripted-plan" });
  if (last.includes("detailed summary of the conversation")) return "<summary>Scripted summary.</summary>";
  return body.tools?.length ? undefined : "ok";
}

function moves(body: Body): Moves {
  return {
    run: (commands) => commands.map((command) => call("Bash", { command, description: "Run a command" })),
    write: (path, content) => [call("Write", { file_path: path, content })],
    ask: (questions) => [
      call("AskUserQuestion", {
        questions: questions.map((one) => ({
          header: one.header,
          question: one.question,
          options: describedOptions(one),
          multiSelect: one.multiple ?? false,
        })),
      }),
    ],
    plan(content) {
      const said = body.messages.map((message) => textOf(message.content)).join("\n");
      const file = [...said.matchAll(PLAN_FILE)].at(-1)?.[1];
      if (!file) throw new Error("plan: needs the agent in plan mode");
      return [[call("Write", { file_path: file, content })], [call("ExitPlanMode", {})]];
    },
    subagent: (prompt) => [
      call("Agent", { description: "Scripted subagent", prompt, subagent_type: "general-purpose" }),
    ],
    call: (name, input) => [call(name, input)],
  };
}

function envelope(model: string): object {
  return { id: newId("msg"), type: "message", role: "assistant", model, usage: USAGE };
}

function ending(reply: Reply): object {
  return { stop_reason: reply.some((block) => block.kind === "call") ? "tool_use" : "end_turn", stop_sequence: null };
}

async function wholeBlock(block: Block, messages: Message[]): Promise<object> {
  if (block.kind === "call") return { type: "tool_use", id: newId("toolu"), name: block.name, input: block.input };
  const signed = block.kind === "thinking" && { signature: signatureAfter(messages) };
  return { type: block.kind, [block.kind]: await wholeText(block), ...signed };
}

async function sendWhole(response: ServerResponse, { model, messages }: Body, reply: Reply): Promise<void> {
  const content = await Promise.all(reply.map((block) => wholeBlock(block, messages)));
  sendJson(response, 200, { ...envelope(model), ...ending(reply), content });
}

async function stream(response: ServerResponse, { model, messages }: Body, reply: Reply): Promise<void> {
  const emit = openEvents(response);
  emit({ message: { ...envelope(model), content: [], stop_reason: null } }, "message_start");
  for (const [index, block] of reply.entries()) {
    const start = (content: object): void => emit({ index, content_block: content }, "content_block_start");
    const add = (delta: object): void => emit({ index, delta }, "content_block_delta");
    if (block.kind === "call") {
      start({ type: "tool_use", id: newId("toolu"), name: block.name, input: {} });
      add({ type: "input_json_delta", partial_json: JSON.stringify(block.input) });
    } else {
      start({ type: block.kind, [block.kind]: "" });
      for await (const chunk of block.chunks) add({ type: `${block.kind}_delta`, [block.kind]: chunk });
      if (block.kind === "thinking") add({ type: "signature_delta", signature: signatureAfter(messages) });
    }
    emit({ index }, "content_block_stop");
  }
  emit({ delta: ending(reply), usage: { output_tokens: USAGE.output_tokens } }, "message_delta");
  emit({}, "message_stop");
  response.end();
}
