// The Messages API, as OpenCode uses it: the same wire as Claude Code's, with other tools.
import { anthropic } from "./anthropic.ts";
import { call, describedOptions, type Dialect, type Moves, titleFor } from "./dialect.ts";
import { spentWindow } from "./plans.ts";

type Body = { tools?: { name: string }[]; system?: unknown };

/** What OpenCode adds to a prompt by itself. */
const INJECTED =
  /^(Called the Read tool with|<path>|The following tool was executed by the user|What did we do so far\?|Continue if you have next steps)/;

const moves: Moves = {
  run: (commands) => commands.map((command) => call("bash", { command, description: "Run a command" })),
  write: (filePath, content) => [call("write", { filePath, content })],
  ask: (questions) => [
    call("question", { questions: questions.map((one) => ({ ...one, options: describedOptions(one) })) }),
  ],
  plan() {
    throw new Error("plan: OpenCode has no tool that proposes a plan");
  },
  subagent: (prompt) => [call("task", { description: "Scripted subagent", prompt, subagent_type: "general" })],
  call: (name, input) => [call(name, input)],
};

export const openCode: Dialect = {
  agent: "opencode",
  path: /^\/opencode\/v1\/messages$/,
  read(raw, path) {
    const { tools = [], system } = raw as Body;
    const exchange = anthropic.read(raw, path);
    const entries = exchange.entries.filter(({ kind, text }) => kind !== "prompt" || !INJECTED.test(text));
    const has = (name: string): boolean => tools.some((tool) => tool.name === name);
    const isTitle = JSON.stringify(system ?? "").includes("title generator");
    const side = isTitle ? titleFor(entries.at(-1)?.text ?? "") : "Scripted summary.";
    return {
      ...exchange,
      entries,
      moves,
      sideAnswer: tools.length > 0 ? undefined : side,
      isSubagent: has("bash") && !has("task") && !has("question"),
    };
  },
  errorBody: (status, message) => anthropic.errorBody(status, message),
  planHeaders(windows): Record<string, string> {
    const spent = spentWindow(windows);
    return spent ? { "retry-after": String(spent.resetsAt - Date.now() / 1000) } : {};
  },
  limitBody: () => ({ type: "error", error: { type: "GoUsageLimitError", message: "scripted limit" } }),
};
