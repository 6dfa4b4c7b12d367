import type { Env } from "../../platform/home.ts";
import { anyOf } from "../shared/variables.ts";
import { readConfig } from "./config.ts";

export async function settingVariables(env: Env): Promise<RegExp> {
  return anyOf("CODEX_.*", "OPENAI_.*", ...(await namedInConfig(env)));
}

export async function providerVariables(env: Env): Promise<RegExp> {
  const own = ["CODEX_(API_KEY|ACCESS_TOKEN|OSS_.*)", "OPENAI_(API_KEY|BASE_URL|ORGANIZATION|PROJECT)"];
  return anyOf(...own, ...(await namedInConfig(env)));
}

/** A provider's key and headers are in whatever variables the config names. A broken config names none. */
async function namedInConfig(env: Env): Promise<string[]> {
  const file = await readConfig(env).catch(() => undefined);
  return Object.values(file?.config.model_providers ?? {})
    .flatMap((provider) => [provider?.env_key ?? "", ...Object.values(provider?.env_http_headers ?? {})])
    .filter((name) => /^\w+$/.test(name));
}
