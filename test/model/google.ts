// The Gemini API, as Gemini CLI uses it.
import type { ServerResponse } from "node:http";
import type { Dialect, Entry, Moves, Reply } from "./dialect.ts";
import { call, describedOptions, titleFor, wholeText } from "./dialect.ts";
import { openEvents, sendJson } from "./http.ts";

type Schema = { type?: string; enum?: unknown[]; properties?: Record<string, Schema> };
type Declaration = { name: string; parametersJsonSchema?: Schema; parameters?: Schema };
type Part = { text?: string; functionResponse?: { response: { output?: unknown; error?: unknown } } };
type Content = { role?: string; parts?: Part[] };
type Body = {
  contents: Content[];
  systemInstruction?: Content;
  tools?: { functionDeclarations?: Declaration[] }[];
  generationConfig?: { responseJsonSchema?: Schema; responseSchema?: Schema };
};

const PATH = /^\/v1beta\/models\/([^:]+):(streamGenerateContent|generateContent)$/;
const INJECTED = /^\s*(<(session_context|hook_context|state_snapshot)>|User has manually exited Plan Mode)/;
const REFERENCED_FILES = "--- Content from referenced files ---";
const RPC = "type.googleapis.com/google.rpc";
const PLAN_FILE = "plan.md";
const USAGE = { promptTokenCount: 12_000, candidatesTokenCount: 20, totalTokenCount: 12_020 };
const STATUS_NAMES: Record<number, string> = {
  400: "INVALID_ARGUMENT",
  401: "UNAUTHENTICATED",
  403: "PERMISSION_DENIED",
  404: "NOT_FOUND",
  429: "RESOURCE_EXHAUSTED",
  503: "UNAVAILABLE",
};

export const google: Dialect = {
  agent: "gemini",
  path: PATH,
  read(raw, path) {
    const body = raw as Body;
    const [, model = "", action] = PATH.exec(path) ?? [];
    const isTurn = action === "streamGenerateContent";
    const entries = body.contents.flatMap(entriesOf);
    const finish = body.tools
      ?.flatMap((tool) => tool.functionDeclarations ?? [])
      .find((tool) => tool.name === "complete_task");
    return {
      model,
      entries,
      sideAnswer: isTurn ? undefined : sideAnswer(body, entries),
      isSubagent: finish !== undefined,
      moves: moves(body),
      send: async (response, reply) =>
        (isTurn ? stream : sendWhole)(response, model, finish ? await asSubagent(reply, finish) : reply),
    };
  },
  errorBody: (code, message) => ({ error: { code, message, status: STATUS_NAMES[code] ?? "INTERNAL" } }),
  planHeaders: () => ({}),
  limitBody(resetsAt) {
    const details = [
      { "@type": `${RPC}.QuotaFailure`, violations: [{ quotaId: "GenerateRequestsPerDayPerProjectPerModel" }] },
      { "@type": `${RPC}.RetryInfo`, retryDelay: `${resetsAt - Math.floor(Date.now() / 1000)}s` },
    ];
    return { error: { code: 429, message: "scripted limit", status: STATUS_NAMES[429], details } };
  },
};

function entriesOf({ role, parts = [] }: Content): Entry[] {
  if (role !== "user") return [];
  const files = parts.findIndex((part) => part.text?.includes(REFERENCED_FILES));
  return (files > 0 ? parts.slice(0, files) : parts).flatMap(({ text, functionResponse }): Entry[] => {
    if (!functionResponse) return text?.trim() && !INJECTED.test(text) ? [{ kind: "prompt", text }] : [];
    const { response } = functionResponse;
    const result = response.output ?? response.error ?? response;
    return [{ kind: "result", text: typeof result === "string" ? result : JSON.stringify(result) }];
  });
}

function sideAnswer({ generationConfig }: Body, entries: Entry[]): string {
  const schema = generationConfig?.responseJsonSchema ?? generationConfig?.responseSchema;
  if (schema) return JSON.stringify(smallestValue(schema, "ok"));
  const last = entries.at(-1)?.text ?? "";
  const firstPrompt = /^User: ([^<].*)/m.exec(last)?.[1];
  if (!firstPrompt && last.includes("state_snapshot")) return "<state_snapshot>Scripted summary.</state_snapshot>";
  return titleFor(firstPrompt ?? last);
}

function smallestValue(schema: Schema, text: string): unknown {
  if (schema.enum) return schema.enum[0];
  const type = schema.type?.toLowerCase() ?? "string";
  if (type !== "object") return { array: [], integer: 1, number: 0, boolean: false }[type] ?? text;
  return Object.fromEntries(
    Object.entries(schema.properties ?? {}).map(([key, one]) => [key, smallestValue(one, text)]),
  );
}

/** A subagent that ends in plain text has failed: it must hand in its result through a tool. */
async function asSubagent(reply: Reply, finish: Declaration): Promise<Reply> {
  const last = reply.at(-1);
  if (last?.kind !== "text") return reply;
  const result = smallestValue(finish.parametersJsonSchema ?? finish.parameters ?? {}, await wholeText(last));
  return reply.with(-1, call(finish.name, result));
}

function moves(body: Body): Moves {
  return {
    run: (commands) => commands.map((command) => call("run_shell_command", { command, description: "Run a command" })),
    write: (path, content) => [call("write_file", { file_path: path, content })],
    ask: (questions) => [
      call("ask_user", {
        questions: questions.map((one) => ({
          header: one.header,
          question: one.question,
          ...(one.options.length > 0
            ? { type: "choice", options: describedOptions(one), multiSelect: one.multiple ?? false }
            : { type: "text" }),
        })),
      }),
    ],
    plan(content) {
      const folder = /`([^`]+\/plans\/)`/.exec(body.systemInstruction?.parts?.[0]?.text ?? "")?.[1];
      // Once the plan is approved the folder is no longer named, but the replies must still be counted.
      return [
        [call("write_file", { file_path: `${folder ?? ""}${PLAN_FILE}`, content })],
        [call("exit_plan_mode", { plan_filename: PLAN_FILE })],
      ];
    },
    subagent: (prompt) => [call("invoke_agent", { agent_name: "generalist", prompt })],
    call: (name, input) => [call(name, input)],
  };
}

async function* partsOf(reply: Reply): AsyncIterable<object> {
  for (const block of reply) {
    if (block.kind === "call")
      yield { functionCall: { name: block.name, args: block.input }, thoughtSignature: "c2ln" };
    else if (block.kind === "thinking") yield { thought: true, text: `**Pondering** ${await wholeText(block)}` };
    else for await (const text of block.chunks) yield { text };
  }
}

function frame(model: string, parts: object[], isLast: boolean): object {
  return {
    candidates: [{ index: 0, content: { role: "model", parts }, ...(isLast && { finishReason: "STOP" }) }],
    modelVersion: model,
    ...(isLast && { usageMetadata: USAGE }),
  };
}

async function sendWhole(response: ServerResponse, model: string, reply: Reply): Promise<void> {
  const parts: object[] = [];
  for await (const part of partsOf(reply)) parts.push(part);
  sendJson(response, 200, frame(model, parts, true));
}

async function stream(response: ServerResponse, model: string, reply: Reply): Promise<void> {
  const emit = openEvents(response);
  for await (const part of partsOf(reply)) emit(frame(model, [part], false));
  emit(frame(model, [{ text: "" }], true));
  response.end();
}
