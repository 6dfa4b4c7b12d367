import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";
import { readText } from "../../platform/files.ts";
import { isInside } from "../../platform/folders.ts";
import type { Env } from "../../platform/home.ts";
import { tryJsonc } from "../../platform/jsonc.ts";
import { parse, stringField } from "../conversation/lenient.ts";
import { MCP_SERVER } from "../shared/mcp-script.ts";
import { anyOf } from "../shared/variables.ts";
import type { Profile } from "./profile.ts";

const SIGN_IN = "Run `qwen`, and sign in with /auth.";
const BLOCKED = /^✗ \*\*UserPromptSubmit blocked\*\*: /;
/** What it loads from a project that can run programs. */
const PROJECT_FILES = [".qwen", ".mcp.json"];
/** Qwen Code runs on other vendors' keys. They count as its own only while it is set to that vendor. */
const VENDORS: Record<string, string> = {
  openai: "OPENAI_(API_KEY|BASE_URL)",
  "openai-responses": "OPENAI_(API_KEY|BASE_URL)",
  anthropic: "ANTHROPIC_(API_KEY|BASE_URL)",
  gemini: "GEMINI_API_KEY",
  "vertex-ai": "GOOGLE_API_KEY",
};
const OWN_KEYS = "(DASHSCOPE|BAILIAN_\\w+)_API_KEY|QWEN_DEFAULT_AUTH_TYPE";

const Auth = z.object({ security: z.object({ auth: z.object({ selectedType: z.string() }) }) });
const FailedCall = z.object({
  timestamp: z.string(),
  systemPayload: z.object({
    uiEvent: z.object({ "event.name": z.literal("qwen-code.api_error"), error_message: z.string() }),
  }),
});
const ShellResult = z.object({ type: z.literal("shell_result"), text: z.string() });

function homeOf({ QWEN_HOME, HOME = "" }: Env): string {
  return QWEN_HOME || join(HOME, ".qwen");
}

function read<T>(env: Env, name: string, schema: z.ZodType<T>): T | undefined {
  return parse(schema, tryJsonc(readText(join(homeOf(env), name)) ?? "").value);
}

function authType(env: Env): string | undefined {
  const byVariables = env.OPENAI_API_KEY && env.OPENAI_BASE_URL && (env.OPENAI_MODEL || env.QWEN_MODEL) && "openai";
  return read(env, "settings.json", Auth)?.security.auth.selectedType || env.QWEN_DEFAULT_AUTH_TYPE || byVariables;
}

function providerVariables(env: Env): string[] {
  const vendor = VENDORS[authType(env) ?? ""];
  return [OWN_KEYS, ...(vendor ? [vendor] : [])];
}

export const qwen: Profile = {
  id: "qwen",
  displayName: "Qwen Code",
  look: { color: "#615ced", mark: "✱" },
  command: "qwen",
  releases: { installCommand: "npm install -g @qwen-code/qwen-code", oldest: "0.24.4", tested: "0.24.4" },
  variables: {
    markers:
      /^QWEN_CODE(_(CLI|SESSION_ID|AGENT_ID|PROMPT_ID|PROJECT_DIR|MODEL|MODEL_IDENTITY|NO_RELAUNCH|LAUNCHER_PID|STARTUP_VERSION|(MESSAGING|MANAGED_NPM|PRIVATE)_\w+))?$/,
    signature: { variable: "QWEN_CODE", rank: 0 },
    home: ["QWEN_HOME", "QWEN_RUNTIME_DIR"],
    settings: (env) => anyOf("QWEN_.*", ...providerVariables(env), ...(authType(env) ? ["OPENAI_MODEL"] : [])),
    provider: (env) => anyOf(...providerVariables(env)),
  },
  signIn: {
    fix: SIGN_IN,
    // A `.env` file can choose a provider too.
    check: async ({ env }) => (authType(env) ? { signedIn: true } : { signedIn: "unknown", fix: SIGN_IN }),
  },
  // Our tools get its usual time limit for MCP calls.
  args: ({ unaskedTools }) => ["--acp", ...unaskedTools.map((name) => `--allowed-tools=mcp__${MCP_SERVER}__${name}`)],
  // Over HTTP, Qwen Code drops all our tools when a crash of the daemon cuts off a call.
  needsBridge: () => true,
  // Otherwise it connects to MCP servers in the background, and a quick first turn has none of their tools.
  env: { QWEN_CODE_LEGACY_MCP_BLOCKING: "1" },
  modes: {
    plan: { mode: "plan" },
    ask: { mode: "default" },
    edit: { mode: "auto-edit" },
    auto: { mode: "auto" },
    yolo: { mode: "yolo" },
  },
  modeAliases: { default: "ask", "auto-edit": "edit" },
  // It denies whatever a subagent in the background would have to ask for.
  capabilities: { planMode: true, subagents: true },
  // By default it trusts every folder, so the user is asked only where there is something to trust.
  trusts(cwd, env) {
    const rules = Object.entries(read(env, "trustedFolders.json", z.record(z.string(), z.string())) ?? {});
    const [nearest] = rules
      .map(([path, rule]) => ({ folder: rule === "TRUST_PARENT" ? dirname(path) : path, rule }))
      .filter(({ folder }) => isInside(folder, cwd))
      .toSorted((a, b) => b.folder.length - a.folder.length || a.rule.localeCompare(b.rule));
    const isListed = nearest?.rule === "TRUST_FOLDER" || nearest?.rule === "TRUST_PARENT";
    return isListed || cwd === env.HOME || !PROJECT_FILES.some((name) => existsSync(join(cwd, name)));
  },
  hasUniqueIds: true,
  keepsUnansweredPrompt: true,
  endsMessage: ({ _meta: meta }) => meta?.usage !== undefined && !meta.parentToolCallId,
  skipped: /^Skipped because a permission request/,
  remarkIn({ text, meta }) {
    // A subagent's words come again as the output of its call, and the news of its end with the turn that it starts.
    if (meta.parentToolCallId || meta.source === "background_task_completed") return { as: "nothing", text };
    return meta.source === "slash_command" || meta.source === "background_notification"
      ? { as: "notice", text }
      : undefined;
  },
  likelyRemark: (text) => (BLOCKED.test(text) ? { as: "refusal", text: text.replace(BLOCKED, "") } : undefined),
  resultIn: (rawOutput) => ({ output: parse(ShellResult, rawOutput)?.text }),
  subagentIn: (meta) => stringField(meta, "subagentType"),
  questionTool: "ask_user_question",
  plan: { tool: "exit_plan_mode", approve: "proceed_once", approveEdits: "proceed_always" },
  // The cause of a retry is not shown if the user has turned this file off, or moved it by a setting.
  failedCalls: {
    path: ({ cwd, env }, id) =>
      join(env.QWEN_RUNTIME_DIR || homeOf(env), "projects", cwd.replace(/[^a-zA-Z0-9]/g, "-"), "chats", `${id}.jsonl`),
    in(record) {
      const call = parse(FailedCall, record);
      return call && { error: call.systemPayload.uiEvent.error_message, at: Date.parse(call.timestamp) };
    },
  },
  ownTurns: { start: "_qwencode/start_turn", end: "_qwencode/end_turn" },
};
