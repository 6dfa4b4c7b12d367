import fs from "node:fs";
import { z } from "zod";
import { CodeTapError } from "../protocol/errors.ts";
import { AccountsConfig, AdapterConfig, type Config, ConfigFile, Host, Port, PublicUrl } from "./config-file.ts";
import type { Home } from "./home.ts";
import { editJsonc, readJsonc } from "./jsonc.ts";

export const LOOPBACK = "127.0.0.1";

/** The config file, with `CODETAP_PORT` over it. */
export function loadConfig(home: Home, env: NodeJS.ProcessEnv = process.env): Config {
  const config = readChecked(home.config, ConfigFile);
  if (!env.CODETAP_PORT) return config;
  const port = Port.safeParse(Number(env.CODETAP_PORT));
  if (port.success) return { ...config, port: port.data };
  throw new CodeTapError("bad_config", `CODETAP_PORT is "${env.CODETAP_PORT}". Set it to a number up to 65535.`);
}

/** Reads only the accounts and projects, so that a mistake in another setting does not affect a running daemon. */
export function loadAccounts(path: string): AccountsConfig {
  return readChecked(path, AccountsConfig);
}

/** Whether the file itself names a port. */
export function setsPort(home: Home): boolean {
  return z.object({ port: Port }).safeParse(readJsonc(home.config)).success;
}

export function defaultConfig(): Config {
  return ConfigFile.parse({});
}

export function configError({ config }: Pick<Home, "config">, fault: string): CodeTapError {
  return new CodeTapError("bad_config", `${config} has a mistake (${fault}). Fix or remove that setting.`);
}

export function adapterConfig(config: Config, id: string): AdapterConfig {
  return (Object.hasOwn(config.adapters, id) ? config.adapters[id] : undefined) ?? AdapterConfig.parse({});
}

export function isHost(text: string): boolean {
  return Host.safeParse(text).success;
}

export function toPublicUrl(text: string): string | undefined {
  return PublicUrl.safeParse(text).data;
}

export function saveHost(home: Home, host: string): void {
  save(home, "host", host);
}

export function saveInsecure(home: Home, insecure: boolean): void {
  if (insecure !== (loadConfig(home).insecure ?? false)) save(home, "insecure", insecure || undefined);
}

/** The address that it replaces stays allowed, so that a phone at the old address can be offered the new one. */
export function savePublicUrl(home: Home, url: string | undefined, byTailscale?: true): void {
  const { publicUrl, tailscale, formerUrls = [] } = loadConfig(home);
  if (tailscale !== byTailscale) save(home, "tailscale", byTailscale);
  if (publicUrl === url) return;
  if (publicUrl && !formerUrls.includes(publicUrl)) save(home, "formerUrls", [...formerUrls, publicUrl]);
  save(home, "publicUrl", url);
}

function readChecked<T>(path: string, schema: z.ZodType<T>): T {
  const parsed = schema.safeParse(readJsonc(path));
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map((issue) => {
    const { message } = (issue.code === "invalid_key" && issue.issues[0]) || issue;
    return `${issue.path.join(".") || "top level"}: ${message}`;
  });
  throw configError({ config: path }, faults.join("; "));
}

function save<Key extends keyof Config>(home: Home, key: Key, value: Config[Key]): void {
  fs.mkdirSync(home.root, { recursive: true, mode: 0o700 });
  editJsonc(home.config, [key], value);
}
