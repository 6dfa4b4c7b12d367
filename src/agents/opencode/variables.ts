import { join } from "node:path";
import { parseJson, readText } from "../../platform/files.ts";
import type { Env } from "../../platform/home.ts";
import { tryJsonc } from "../../platform/jsonc.ts";
import { isRecord } from "../conversation/lenient.ts";
import type { SignIn, Variables } from "../facets.ts";
import { accountIn, signInFix } from "../shared/account.ts";
import { anyOf } from "../shared/variables.ts";
import { configPaths, dataFolder } from "./paths.ts";

const VENDORS = "OPENCODE|ANTHROPIC|OPENAI|OPENROUTER|GEMINI|GOOGLE_GENERATIVE_AI|GROQ|MISTRAL|DEEPSEEK|XAI";
const FIX = "Run `opencode auth login`, or set the key of its provider.";

export const openCodeVariables: Variables = {
  markers: /^OPENCODE(_PID)?$/,
  signature: { variable: "OPENCODE_PID", rank: 4 },
  home: ["XDG_DATA_HOME", "OPENCODE_DB"],
  settings: (env) => anyOf("OPENCODE_(?!SERVER_).*", ...namedInConfig(env)),
  provider: (env) => anyOf(`(${VENDORS})_(API_KEY|BASE_URL)`, "OPENCODE_AUTH_CONTENT", ...namedInConfig(env)),
};

/** OpenCode has free models that need no credential, so a missing credential is never surely a fault. */
export const openCodeSignIn: SignIn = {
  fix: FIX,
  async check({ env }) {
    const saved = parseJson(env.OPENCODE_AUTH_CONTENT ?? readText(join(dataFolder(env), "auth.json")));
    const variables = await openCodeVariables.provider(env);
    const isSignedIn =
      (isRecord(saved) && Object.keys(saved).length > 0) ||
      Object.entries(env).some(([name, value]) => value && variables.test(name)) ||
      /"apiKey":"[^{"]/.test(providersIn(env));
    return isSignedIn ? { signedIn: true } : { signedIn: "unknown", fix: signInFix(accountIn(env), FIX) };
  },
};

/** A provider's key and address are in whatever variables the config names. */
function namedInConfig(env: Env): string[] {
  return Array.from(providersIn(env).matchAll(/\{env:(\w+)\}/g), ([, name = ""]) => name);
}

/** The providers of each config, as JSON text. A broken config has none. */
function providersIn(env: Env): string {
  const paths = [...configPaths(env), ...(env.OPENCODE_CONFIG ? [env.OPENCODE_CONFIG] : [])];
  const configs = paths.map((path) => tryJsonc(readText(path) ?? "").value);
  return JSON.stringify(configs.map((config) => isRecord(config) && config.provider));
}
