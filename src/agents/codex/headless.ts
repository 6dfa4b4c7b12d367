import fs from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { listFolder, parseJson, readText } from "../../platform/files.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { ToolItem } from "../../protocol/item.ts";
import type { Launch } from "../adapter.ts";
import type { JsonRecord } from "../conversation/format.ts";
import { Count, isRecord, parse, stringField } from "../conversation/lenient.ts";
import { Source } from "../conversation/source.ts";
import { listField } from "../conversation/tool-call.ts";
import type { HeadlessEvent, HeadlessSupport } from "../headless.ts";
import { modelFailure, untrustedFolder } from "../shared/failures.ts";
import { nativeSchema } from "../shared/output-schema.ts";
import { timeInId } from "./ids.ts";
import { commonPlan } from "./launch.ts";
import { codexHome } from "./paths.ts";
import { checkSignIn } from "./sign-in.ts";
import { liveCodexTool } from "./tools.ts";
import { isTrusted } from "./trust.ts";

/** `exec` has no Plan mode, and refuses whatever would need approval. */
const MODES: Record<string, string[]> = {
  plan: ['sandbox_mode="read-only"', 'approval_policy="on-request"'],
  ask: ['sandbox_mode="read-only"', 'approval_policy="on-request"'],
  edit: ['sandbox_mode="workspace-write"', 'approval_policy="on-request"'],
  yolo: ['sandbox_mode="danger-full-access"', 'approval_policy="never"'],
};
const Tokens = z.object({ input_tokens: Count, cached_input_tokens: Count, output_tokens: Count });
type Tokens = z.infer<typeof Tokens>;
const NO_TOKENS = Tokens.parse({});
const DAY_MS = 24 * 3600_000;
const TAIL_BYTES = 2 ** 20;

export const codexHeadless: HeadlessSupport = {
  async prepare(launch, schema) {
    const { settings, resume, cwd } = launch;
    // Codex would go on without the folder's settings, or save the folder as trusted if the mode lets it write.
    if (!launch.trust && !launch.readOnly && !(await isTrusted(launch))) throw untrustedFolder("Codex", cwd);
    await refuseIfSignedOut(launch);
    if (resume) fs.writeFileSync(tokensPath(launch), lastTotal(launch.resumePath), { mode: 0o600 });
    const keys = [
      ...(settings.effort ? [`model_reasoning_effort=${JSON.stringify(settings.effort)}`] : []),
      ...(MODES[settings.permissionMode ?? ""] ?? []),
    ];
    // Codex asks for the API's strict mode, which refuses an open object and an optional property.
    const [native, schemaPath] = [nativeSchema(schema, { isClosed: true }), join(launch.folder, "schema.json")];
    if (native) fs.writeFileSync(schemaPath, native, { mode: 0o600 });
    // Or the turn could begin without the host's tools, and the model would have to search for them.
    const common = await commonPlan(launch, "required = true", 'omit_tools_from = ["deferred"]');
    const args = [
      ...["exec", "--json", "--skip-git-repo-check"],
      ...(settings.model ? ["--model", settings.model] : []),
      ...(native ? ["--output-schema", schemaPath] : []),
      ...keys.flatMap((key) => ["-c", key]),
      ...common.args,
      ...(resume ? ["resume", resume, "-"] : []),
    ];
    return { args, env: common.env, conversationId: resume };
  },

  createReader(launch) {
    const before = parse(Tokens, parseJson(readText(tokensPath(launch)))) ?? NO_TOKENS;
    return (record) => readRecord(record, before);
  },

  explainExit(stderr) {
    const cause = /^.*no rollout found.*$/m.exec(stderr)?.[0];
    return cause ? { code: "not_found", cause } : undefined;
  },

  /** The id starts with the time at which the thread began, and its folder is named after that day in some time zone. */
  findFile({ env }, conversationId) {
    const began = timeInId(conversationId) ?? 0;
    return [began, began - DAY_MS, began + DAY_MS]
      .map((time) => join(codexHome(env), "sessions", ...new Date(time).toISOString().slice(0, 10).split("-")))
      .flatMap((folder) => listFolder(folder).map((name) => join(folder, name)))
      .find((path) => path.endsWith(`-${conversationId}.jsonl`));
  },
};

/** With no credential Codex calls the API all the same, and offline it waits for ever. */
async function refuseIfSignedOut(launch: Launch): Promise<void> {
  const { env, extraArgs } = launch;
  const otherProvider = extraArgs.some((arg) => /^(-p$|--profile|--oss)|model_provider/.test(arg));
  if (env.CODEX_API_KEY || otherProvider || fs.existsSync(join(codexHome(env), "auth.json"))) return;
  const state = await checkSignIn(launch);
  if (state.signedIn === false) throw new CodeTapError("not_signed_in", `Codex is not signed in. ${state.fix}`);
}

/** Codex reports the thread's running total, so the total before this turn is kept here. */
function tokensPath({ folder }: Launch): string {
  return join(folder, "tokens.json");
}

function lastTotal(rollout: string | undefined): string {
  const source = rollout === undefined ? undefined : Source.open(rollout, undefined);
  if (!source) return "";
  try {
    const start = Math.max(0, source.size - TAIL_BYTES);
    const totals = source
      .read(start, source.size - start)
      .toString()
      .matchAll(/"total_token_usage":(\{[^{}]*\})/g);
    return [...totals].at(-1)?.[1] ?? "";
  } finally {
    source.close();
  }
}

function readRecord(record: JsonRecord, before: Tokens): HeadlessEvent[] {
  switch (record.type) {
    case "thread.started": {
      const id = stringField(record, "thread_id");
      return id ? [{ type: "conversation", id }] : [];
    }
    case "item.started":
    case "item.completed":
      return isRecord(record.item) ? readItem(record.item, record.type === "item.completed") : [];
    case "error": {
      // The last one is no retry, and comes again as the turn's failure.
      const text = stringField(record, "message") ?? "";
      return /^Reconnecting|waiting for network/i.test(text) ? [{ type: "retry", text }] : [];
    }
    case "turn.failed":
      return [{ type: "failed", ...modelFailure(stringField(record.error, "message") ?? "") }];
    case "turn.completed": {
      const total = parse(Tokens, record.usage) ?? before;
      const since = (key: keyof Tokens): number => total[key] - (total[key] >= before[key] ? before[key] : 0);
      const [inputTokens, cachedInputTokens] = [since("input_tokens"), since("cached_input_tokens")];
      return [{ type: "done", usage: { inputTokens, cachedInputTokens, outputTokens: since("output_tokens") } }];
    }
    default:
      return [];
  }
}

function readItem(item: JsonRecord, isComplete: boolean): HeadlessEvent[] {
  if (item.type === "agent_message")
    return isComplete ? [{ type: "message", text: stringField(item, "text") ?? "" }] : [];
  // The same items as the app-server's, in a third spelling.
  const type = stringField(item, "type")?.replace("collab_tool", "collab_agent_tool").replaceAll("_", "");
  const changes = listField(item, "changes").map((change) => ({
    path: stringField(change, "path"),
    kind: { type: stringField(change, "kind") },
  }));
  const tool = liveCodexTool({ ...item, type, changes });
  if (!tool) return [];
  return [
    {
      type: "tool",
      item: { ...tool, status: !isComplete ? "running" : isDenied(item, tool) ? "denied" : tool.status },
    },
  ];
}

/** A refusal looks like a failure, but of something that never ran. */
function isDenied(item: JsonRecord, { status, category, output = "" }: ToolItem): boolean {
  if (status !== "failed") return false;
  if (category === "shell") return item.exit_code === null;
  return category === "mcp" && isRecord(item.error) && /approval/.test(output);
}
