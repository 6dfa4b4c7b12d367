// The settings that take each agent to its prompt with no dialog, offline, against the scripted model.
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { AnyAgentId } from "./agents.ts";
import { COPILOT_HOME } from "./extra/copilot.ts";
import { OPENCODE_HOME } from "./extra/opencode.ts";
import { QWEN_HOME } from "./extra/qwen.ts";
import type { Env, Sandbox } from "./sandbox.ts";

const CLAUDE_KEY = "sk-ant-made-up-00000000000000000000";
const CLAUDE_STATE = ".claude.json";
const CODEX_CONFIG = ".codex/config.toml";
const GEMINI_TRUST = ".gemini/trustedFolders.json";

/** With these, Claude Code acts as a subscriber, who has a plan's limits. */
export const SUBSCRIBER: Env = { ANTHROPIC_API_KEY: "", CLAUDE_CODE_OAUTH_TOKEN: "sk-ant-oat01-made-up" };

/** What a world gains by naming an extra agent. Paths are relative to the home folder. */
export type ExtraHome = {
  env(modelUrl: string): Env;
  files(modelUrl: string): Record<string, string | object>;
  /** Has it trust a project. */
  trust?(sandbox: Sandbox, folder: string): void;
  /** What a lived-in home adds. */
  moveIn?(sandbox: Sandbox): void | Promise<void>;
};

/** Each is in the agent's file in `extra`. */
const EXTRA_HOMES: Partial<Record<AnyAgentId, ExtraHome>> = {
  opencode: OPENCODE_HOME,
  copilot: COPILOT_HOME,
  qwen: QWEN_HOME,
};

export function extraHomes(agents: readonly AnyAgentId[]): ExtraHome[] {
  return agents.flatMap((id) => EXTRA_HOMES[id] ?? []);
}

export function agentEnv(modelUrl: string, agents: readonly AnyAgentId[] = []): Env {
  return {
    ...Object.fromEntries(extraHomes(agents).flatMap((home) => Object.entries(home.env(modelUrl)))),
    ANTHROPIC_BASE_URL: modelUrl,
    ANTHROPIC_API_KEY: CLAUDE_KEY,
    DISABLE_AUTOUPDATER: "1",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    SCRIPTED_API_KEY: "made-up-codex-key",
    GOOGLE_GEMINI_BASE_URL: modelUrl,
    GEMINI_API_KEY: "made-up-gemini-key",
  };
}

export function writeHome(sandbox: Sandbox, modelUrl: string, agents: readonly AnyAgentId[] = []): void {
  // The system's profile, which a login shell reads first, puts the machine's own agents back on PATH.
  const profile = `export PATH='${sandbox.env.PATH}'\n`;
  const files: Record<string, string | object> = {
    ".profile": profile,
    ".gitconfig": "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n",
    [CLAUDE_STATE]: {
      hasCompletedOnboarding: true,
      hasSeenAutoDefaultNudge: true,
      customApiKeyResponses: { approved: [CLAUDE_KEY.slice(-20)], rejected: [] },
    },
    ".claude/settings.json": { permissions: { defaultMode: "default" } },
    [CODEX_CONFIG]: codexConfig(modelUrl),
    ".gemini/settings.json": {
      security: { auth: { selectedType: "gemini-api-key" } },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      privacy: { usageStatisticsEnabled: false },
    },
    [GEMINI_TRUST]: {},
  };
  for (const home of extraHomes(agents)) Object.assign(files, home.files(modelUrl));
  for (const [name, content] of Object.entries(files)) write(sandbox, name, content);
}

export function trustFolder(sandbox: Sandbox, folder: string): void {
  const read = (name: string): string => readFileSync(join(sandbox.home, name), "utf8");
  const claude = JSON.parse(read(CLAUDE_STATE)) as { projects?: object };
  const projects = { ...claude.projects, [folder]: { hasTrustDialogAccepted: true } };
  write(sandbox, CLAUDE_STATE, { ...claude, projects });
  write(
    sandbox,
    CODEX_CONFIG,
    `${read(CODEX_CONFIG)}\n[projects.${JSON.stringify(folder)}]\ntrust_level = "trusted"\n`,
  );
  write(sandbox, GEMINI_TRUST, { ...(JSON.parse(read(GEMINI_TRUST)) as object), [folder]: "TRUST_FOLDER" });
}

/** Codex's UI keeps counters of its own under `[tui]`, with or without CodeTap. */
export function agentSettings(home: string): string[] {
  const paths = [".claude/settings.json", ".codex/config.toml", ".gemini/settings.json", ".gemini/trustedFolders.json"];
  const extra = Object.values(EXTRA_HOMES)
    .flatMap((one) => Object.keys(one.files("")))
    .filter((path) => !path.startsWith(".local/state"));
  return [...paths, ...extra]
    .filter((path) => statSync(join(home, path), { throwIfNoEntry: false }))
    .map((path) =>
      readFileSync(join(home, path), "utf8")
        .replace(/^\[tui[^[]*/gm, "")
        .trim(),
    );
}

function write(sandbox: Sandbox, name: string, content: string | object): void {
  sandbox.writeFile(join(sandbox.home, name), typeof content === "string" ? content : JSON.stringify(content, null, 2));
}

function codexConfig(modelUrl: string): string {
  return `model_provider = "scripted"
check_for_update_on_startup = false
notice.hide_rate_limit_model_nudge = true

[model_providers.scripted]
name = "scripted"
base_url = "${modelUrl}/v1"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0

[features]
daemon_auto_start = false # a bare codex would leave a server running
plugins = false # no marketplace sync

[analytics]
enabled = false
`;
}
