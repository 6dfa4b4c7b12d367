// Copilot CLI and Qwen Code on the Messages API, each below a path of its own.
import { isAbsolute, join } from "node:path";
import type { ExtraId } from "../support/agents.ts";
import { anthropic } from "./anthropic.ts";
import { call, describedOptions, type Dialect, type Exchange, type Moves, type TextBlock } from "./dialect.ts";

const CONTEXT = /<(current_datetime|system_reminder)>[^]*?<\/\1>/g;
const INJECTED = /^(Image file at path |\[Image: |<task-notification>|<system_notification>)/;
/** Copilot CLI's summary of a long conversation quotes its prompts. The model goes on with the last of them. */
const SUMMARY = /^Some of the conversation history has been summarized[^]*<user_message>([^]*?)<\/user_message>[^]*/;
const FOLDER = /(?:Current working directory|currently working in the directory): (.+?)\\n/;

function onMessages(agent: ExtraId, own: (body: string, exchange: Exchange) => Partial<Exchange>): Dialect {
  return {
    ...anthropic,
    agent,
    path: new RegExp(`^/${agent}/v1/messages$`),
    read(body, path) {
      const exchange = anthropic.read(body, path);
      const entries = exchange.entries
        .map((entry) => ({ ...entry, text: entry.text.replace(CONTEXT, "").trim().replace(SUMMARY, "$1").trim() }))
        .filter(({ kind, text }) => kind === "result" || (text && !INJECTED.test(text)));
      return { ...exchange, entries, ...own(JSON.stringify(body), { ...exchange, entries }) };
    },
    planHeaders: () => ({ "x-should-retry": "false" }),
    limitBody: () => anthropic.errorBody(429, "You have exceeded your quota. It will reset later: scripted limit"),
  };
}

/** Both take only whole paths. */
function inFolder(body: string, path: string): string {
  return isAbsolute(path) ? path : join(FOLDER.exec(body)?.[1] ?? "", path);
}

/** Qwen Code shows no chunk until it has a second. */
async function* splitFirst({ chunks }: TextBlock): AsyncIterable<string> {
  let isFirst = true;
  for await (const chunk of chunks) {
    yield* isFirst && chunk.endsWith("\n") ? [chunk.slice(0, -1), "\n"] : [chunk];
    isFirst = false;
  }
}

function lacks(what: string): never {
  throw new Error(`Over ACP this agent has no ${what}`);
}

export const copilot = onMessages("copilot", (body) => {
  const moves: Moves = {
    run: (commands) => commands.map((command) => call("bash", { command, description: "Run a command" })),
    write: (path, content) => [call("create", { path: inFolder(body, path), file_text: content })],
    ask: () => lacks("questions"),
    plan: () => lacks("plans"),
    subagent: (prompt) => [
      call("task", { name: "scripted", description: "Scripted subagent", prompt, agent_type: "general-purpose" }),
    ],
    call: (name, input) => [call(name, input)],
  };
  return { moves, isSubagent: body.includes("As a sub-agent, complete") };
});

export const qwen = onMessages("qwen", (body, exchange) => {
  const moves: Moves = {
    run: (commands) => commands.map((command) => call("run_shell_command", { command, is_background: false })),
    write: (path, content) => [call("write_file", { file_path: inFolder(body, path), content })],
    ask: (questions) => [
      call("ask_user_question", {
        questions: questions.map((one) => ({
          header: one.header,
          question: one.question,
          options: describedOptions(one),
          multiSelect: one.multiple ?? false,
        })),
      }),
    ],
    plan: (plan) => [[call("exit_plan_mode", { plan })]],
    subagent: (prompt) => [
      call("agent", {
        description: "Scripted subagent",
        prompt,
        subagent_type: "general-purpose",
        run_in_background: false,
      }),
    ],
    call: (name, input) => [call(name, input)],
  };
  const isSummary = /<state_snapshot>|summarizes a conversation/.test(exchange.entries.at(-1)?.text ?? "");
  const send: Exchange["send"] = (response, reply) =>
    exchange.send(
      response,
      reply.map((block) => (block.kind === "call" ? block : { ...block, chunks: splitFirst(block) })),
    );
  const isSubagent = body.includes("You are a general-purpose subagent");
  return {
    moves,
    send,
    isSubagent,
    ...(isSummary && { sideAnswer: "<state_snapshot>Scripted summary.</state_snapshot>" }),
  };
});
