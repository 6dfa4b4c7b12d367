import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { join, resolve } from "node:path";
import { z } from "zod";
import { parseJson, readText } from "../../platform/files.ts";
import { locate } from "../../platform/git.ts";
import { shellQuote } from "../../platform/programs.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Launch, LaunchPlan } from "../adapter.ts";
import { isRecord } from "../conversation/lenient.ts";
import { accountIn, hideFromCommands } from "../shared/account.ts";
import { hookScriptPath } from "../shared/hook-script.ts";
import { accountSettings } from "./accounts.ts";
import { managedSources, refuseManagedKey } from "./managed.ts";
import { allowRules, mcpPlan } from "./mcp.ts";
import { settingsPath } from "./paths.ts";
import { readOnlyArgs } from "./read-only.ts";

export const OWN_MODES: Record<string, string> = { ask: "manual", edit: "acceptEdits", yolo: "bypassPermissions" };

const Rules = z.array(z.unknown()).optional();
const ClaudeSettings = z.looseObject({
  hooks: z.record(z.string(), z.array(z.unknown())).optional(),
  statusLine: z.looseObject({ command: z.string() }).optional(),
  permissions: z.looseObject({ allow: Rules, deny: Rules }).optional(),
});
type ClaudeSettings = z.infer<typeof ClaudeSettings>;

/**
 * Every supported release has `MessageDisplay`. One that is started by hand may be older, and an event name that Claude
 * does not know opens a blocking dialog.
 */
const STREAMS_SINCE = "2.1.284";
const WEEK_SECONDS = 7 * 24 * 3600;

/** Plans a launch. A headless one has no UI, and so needs no hooks and no status line. */
export async function prepareClaude(launch: Launch, hasUi = true): Promise<LaunchPlan> {
  await refuseManagedKey(launch.env);
  const { model, effort, permissionMode } = launch.settings;
  const { given, otherArgs } = takeSettingsArgument(launch);
  const ownPath = join(launch.folder, "settings.json");
  const permissions = {
    ...given.permissions,
    allow: [...(given.permissions?.allow ?? []), ...allowRules(launch), ...uploadRules(launch)],
    // Claude reads none of the project's settings then, but what they hide must stay hidden.
    ...(launch.readOnly && {
      deny: [given, ...projectSettings(launch)].flatMap((one) => one?.permissions?.deny ?? []),
    }),
  };
  const ofAccount = accountSettings(launch.env, () => [given, ...projectSettings(launch)]);
  const env = ofAccount && { ...(isRecord(given.env) && given.env), ...ofAccount.env };
  const settings = {
    ...(hasUi ? launchSettings(launch, given) : given),
    permissions,
    ...(env && { ...ofAccount, env }),
  };
  fs.writeFileSync(ownPath, JSON.stringify(settings), { mode: 0o600 });
  const conversationId = launch.resume ?? randomUUID();
  const mcp = launch.readOnly ? undefined : mcpPlan(launch, [given, projectSettings(launch), await managedSources()]);
  const args = [
    ...(model ? ["--model", model] : []),
    ...(effort ? ["--effort", effort] : []),
    ...(permissionMode ? ["--permission-mode", OWN_MODES[permissionMode] ?? permissionMode] : []),
    ...(mcp?.args ?? []),
    ...[launch.resume ? "--resume" : "--session-id", conversationId, "--settings", ownPath],
    ...(launch.readOnly ? readOnlyArgs(otherArgs) : otherArgs),
  ];
  const hidden = [...(accountIn(launch.env)?.own ?? []), ...Object.keys(ofAccount?.env ?? {})];
  return {
    args,
    conversationId,
    env: { ...mcp?.env, ...hideFromCommands(launch, hidden, "CLAUDE_ENV_FILE", "CLAUDECODE") },
  };
}

/** The hooks that tell us what the session file and the transcript do not, as Claude's settings hold them. */
export function claudeHooks(command: (args: string) => string, version: string | null): Record<string, unknown[]> {
  const entry = (name: string, timeout: number, how = ""): [string, unknown[]] => [
    name,
    [{ hooks: [{ type: "command", command: command(`${name} ${how}`.trim()), timeout }] }],
  ];
  const streams = (version ?? "0").localeCompare(STREAMS_SINCE, "en", { numeric: true }) >= 0;
  const quick = ["SessionStart", "UserPromptSubmit", ...(streams ? ["MessageDisplay"] : [])];
  // A subagent's dialog is hidden while its hook runs, so that one must not wait for a daemon that is down.
  const asking = entry("PermissionRequest", WEEK_SECONDS, "wait agent_id");
  return Object.fromEntries([...quick.map((name) => entry(name, 5)), asking]);
}

function launchSettings(launch: Launch, given: ClaudeSettings): object {
  const script = shellQuote(hookScriptPath(launch.folder));
  const hooks = { ...given.hooks };
  const ours = claudeHooks((args) => `exec /bin/sh ${script} ${args}`, launch.version);
  ours.Stop = [{ hooks: [{ type: "command", command: `exec /bin/sh ${script} Stop keep`, timeout: 5 }] }];
  for (const [name, entries] of Object.entries(ours)) hooks[name] = [...(hooks[name] ?? []), ...entries];

  // Ours replaces the user's status line, so it runs theirs too.
  const theirs = given.statusLine ?? userStatusLine(launch);
  const report = `/bin/sh ${script} StatusLine`;
  const command = theirs
    ? `in=$(cat); printf %s "$in" | ${report} >/dev/null 2>&1 & printf %s "$in" | {\n${theirs.command}\n}`
    : report;
  return {
    ...given,
    hooks,
    statusLine: { ...theirs, type: "command", command },
    // Otherwise Left in an empty composer moves the session to another process.
    disableAgentView: true,
    // A review that meets a limit has failed, and must not come back to life.
    ...(launch.readOnly && { autoContinueAtUsageLimit: false }),
    // Asking for the mode by name is the consent that Claude's warning asks for.
    ...(launch.settings.permissionMode === "yolo" && { skipDangerousModePermissionPrompt: true }),
  };
}

/** Whoever attaches a PDF means it to be read, but it lies outside the project. A rule is a gitignore pattern. */
function uploadRules({ uploads }: Launch): string[] {
  return uploads ? [`Read(/${uploads.replace(/[^\p{L}\p{N} ./_-]/gu, "?")}/**)`] : [];
}

function userStatusLine(launch: Launch): ClaudeSettings["statusLine"] {
  const ofUser = readSettings(settingsPath(launch.env));
  return [...(launch.readOnly ? [] : projectSettings(launch)), ofUser].map((one) => one?.statusLine).find(Boolean);
}

/** A worktree shares the local settings of its main checkout. */
function projectSettings({ cwd }: Launch): (ClaudeSettings | undefined)[] {
  const local = [...new Set([cwd, locate(cwd).project.path])].map((folder) =>
    join(folder, ".claude", "settings.local.json"),
  );
  return [...local, join(cwd, ".claude", "settings.json")].map(readSettings);
}

function readSettings(path: string): ClaudeSettings | undefined {
  return ClaudeSettings.safeParse(parseJson(readText(path))).data;
}

/** Claude keeps only the last `--settings`, so the user's own are merged into ours. */
function takeSettingsArgument({ extraArgs, cwd }: Launch): { given: ClaudeSettings; otherArgs: string[] } {
  const args = extraArgs.flatMap((arg) => (arg.startsWith("--settings=") ? ["--settings", arg.slice(11)] : [arg]));
  const at = args.lastIndexOf("--settings");
  if (at < 0) return { given: {}, otherArgs: args };
  const value = args[at + 1] ?? "";
  const given = ClaudeSettings.safeParse(parseJson(value) ?? parseJson(value && readText(resolve(cwd, value)))).data;
  if (!given) throw new CodeTapError("bad_request", "--settings must be followed by JSON or the path of a JSON file.");
  return { given, otherArgs: args.filter((arg, index) => arg !== "--settings" && args[index - 1] !== "--settings") };
}
