import { z } from "zod";
import { readText } from "../../platform/files.ts";
import type { Env } from "../../platform/home.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { maybe, maybeBoolean, maybeString } from "../conversation/lenient.ts";
import { configPath } from "./paths.ts";

/** What we read of Codex's config. A key of another shape is ignored, and the rest is still read. */
const Config = z.object({
  model_provider: maybeString,
  model_providers: tablesOf(
    z.object({
      env_key: maybeString,
      env_http_headers: maybe(z.record(z.string(), z.string())),
      requires_openai_auth: maybeBoolean,
    }),
  ),
  openai_base_url: maybeString,
  hooks: maybe(z.object({ state: tablesOf(z.object({ trusted_hash: maybeString, enabled: maybeBoolean })) })),
  profile: maybeString,
  profiles: tablesOf(z.object({ model_provider: maybeString })),
  projects: tablesOf(z.object({ trust_level: maybeString })),
});
export type Config = z.infer<typeof Config>;

/** A missing file reads as an empty one, and a broken one throws. */
export async function readConfig(env: Env): Promise<{ text: string; config: Config }> {
  const { parseToml } = await import("./toml.ts");
  const path = configPath(env);
  const text = readText(path) ?? "";
  const parsed = parseToml(text);
  if ("value" in parsed) return { text, config: Config.parse(parsed.value) };
  throw new CodeTapError("bad_config", `${path} is not valid TOML. Fix line ${parsed.faultLine}.`);
}

export function providerOf(config: Config): string {
  return config.profiles?.[config.profile ?? ""]?.model_provider ?? config.model_provider ?? "openai";
}

/** What each `-c key=value` of a command line sets, the last and strongest first. */
export async function readOverrides(args: string[]): Promise<Config[]> {
  const { parseToml } = await import("./toml.ts");
  return args.toReversed().flatMap((arg) => {
    const setting = arg.replace(/^(--config|-c)=?/, "");
    // Codex takes a value that is not TOML as a string.
    const quoted = setting.replace(/=(.*)/, (_, value: string) => `=${JSON.stringify(value.trim())}`);
    const parsed = [setting, quoted].map(parseToml).find((result) => "value" in result);
    return parsed ? [Config.parse(parsed.value)] : [];
  });
}

function tablesOf<T>(table: z.ZodType<T>): z.ZodType<Record<string, T | undefined> | undefined> {
  return maybe(z.record(z.string(), maybe(table)));
}
