import fs from "node:fs/promises";
import type { Env } from "../../platform/home.ts";
import { anyOf } from "../shared/variables.ts";
import { settingsPath } from "./paths.ts";

const PROVIDER = [
  "GEMINI_(API_KEY|DEFAULT_AUTH_TYPE|CLI_CUSTOM_HEADERS)|CODE_ASSIST_ENDPOINT",
  "GOOGLE_((GEMINI|VERTEX)_BASE_URL|GENAI_USE_.*|API_KEY|CLOUD_(PROJECT|PROJECT_ID|LOCATION|ACCESS_TOKEN))",
];

export async function settingVariables(env: Env): Promise<RegExp> {
  return anyOf("GEMINI_.*", "GOOGLE_GENAI_.*", ...PROVIDER, ...(await vertexVariables(env)));
}

export async function providerVariables(env: Env): Promise<RegExp> {
  return anyOf(...PROVIDER, ...(await vertexVariables(env)));
}

/** A project's own programs use Google's credentials too, so they count as Gemini CLI's only while it runs on Vertex. */
async function vertexVariables(env: Env): Promise<string[]> {
  const settings = await fs.readFile(settingsPath(env), "utf8").catch(() => "");
  return env.GOOGLE_GENAI_USE_VERTEXAI || settings.includes("vertex-ai") ? ["GOOGLE_APPLICATION_CREDENTIALS"] : [];
}
