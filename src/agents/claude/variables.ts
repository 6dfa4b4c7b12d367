import fs from "node:fs/promises";
import type { Env } from "../../platform/home.ts";
import { anyOf } from "../shared/variables.ts";
import { settingsPath } from "./paths.ts";

/** Its settings whose names do not say that they are Claude Code's. */
const UNPREFIXED = [
  "DISABLE_(AUTOUPDATER|UPDATES|TELEMETRY|ERROR_REPORTING|COST_WARNINGS|(AUTO_)?COMPACT|PROMPT_CACHING.*|.*_COMMAND)",
  "DISABLE_(NON_ESSENTIAL_MODEL_CALLS|INTERLEAVED_THINKING|INSTALLATION_CHECKS)",
  "ENABLE_TOOL_SEARCH|MAX_(THINKING|MCP_OUTPUT)_TOKENS|MCP_(TOOL_)?TIMEOUT|BASH_(DEFAULT|MAX)_TIMEOUT_MS|USE_BUILTIN_RIPGREP",
];
/** A project's own programs use these too, so they count as Claude Code's only while it runs on that cloud. */
const CLOUDS = {
  CLAUDE_CODE_USE_BEDROCK: "AWS_(PROFILE|(DEFAULT_)?REGION|ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|.*_FILE)",
  CLAUDE_CODE_USE_VERTEX: "GOOGLE_APPLICATION_CREDENTIALS|GCLOUD_PROJECT|GOOGLE_CLOUD_PROJECT",
};
const PROVIDER = [
  "ANTHROPIC_(API_KEY|AUTH_TOKEN|CUSTOM_HEADERS|.*BASE_URL|FOUNDRY_.*|AWS_.*|VERTEX_PROJECT_ID)",
  "CLAUDE_CODE_(OAUTH_TOKEN|USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE|ANTHROPIC_AWS))",
  "AWS_BEARER_TOKEN_BEDROCK|CLOUD_ML_REGION",
];

/** Whatever would make Claude use something else than the sign-in in its home. */
export const CHOOSES_ACCOUNT: RegExp = anyOf(
  ...PROVIDER,
  "ANTHROPIC_(PROFILE|IDENTITY_TOKEN.*|FEDERATION_RULE_ID|ORGANIZATION_ID)|CLAUDE_SECURESTORAGE_CONFIG_DIR",
  "CLAUDE_CODE_(OAUTH_.*|API_KEY_FILE_DESCRIPTOR|USE_(ANTHROPIC_.*|GATEWAY_AUTH))",
);

export async function settingVariables(env: Env): Promise<RegExp> {
  return anyOf("(ANTHROPIC|CLAUDE|VERTEX_REGION)_.*", ...UNPREFIXED, ...PROVIDER, ...(await cloudVariables(env)));
}

export async function providerVariables(env: Env): Promise<RegExp> {
  return anyOf(...PROVIDER, ...(await cloudVariables(env)));
}

/** The switch for a cloud can also stand in the `env` of the user's settings. */
async function cloudVariables(env: Env): Promise<string[]> {
  const settings = await fs.readFile(settingsPath(env), "utf8").catch(() => "");
  return Object.entries(CLOUDS).flatMap(([name, pattern]) => (env[name] || settings.includes(name) ? pattern : []));
}
