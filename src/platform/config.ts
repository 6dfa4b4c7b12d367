import fs from "node:fs";
import { z } from "zod";
import { AccountName, AccountVariables } from "../protocol/account.ts";
import { CHECK_SECONDS } from "../protocol/check.ts";
import { CodeTapError } from "../protocol/errors.ts";
import { AgentCommand } from "../protocol/machine.ts";
import type { Home } from "./home.ts";
import { editJsonc, readJsonc } from "./jsonc.ts";

export const LOOPBACK = "127.0.0.1";
const DEFAULT_PORT = 3456;

const Port = z.int().min(0).max(65_535);
const Host = z.union(
  [z.ipv4(), z.ipv6(), z.literal("localhost")],
  "must be an IP address, such as 127.0.0.1 or 0.0.0.0",
);
const PublicUrl = z
  .url({ protocol: /^https?$/, abort: true, error: "must be an address such as https://codetap.example.com" })
  .refine((text) => new URL(text).href === `${new URL(text).origin}/`, "must have no path: CodeTap needs a whole host")
  .transform((text) => new URL(text).origin);

const AdapterConfig = z.strictObject({
  enabled: z.boolean().default(true),
  binary: z.string().min(1).optional(),
  /** The command of an agent that is not built in. */
  acp: AgentCommand.optional(),
  extraArgs: z.array(z.string()).default([]),
});
export type AdapterConfig = z.infer<typeof AdapterConfig>;

const Seconds = z
  .number()
  .positive()
  .max(7 * 24 * 3600);
const TasksConfig = z.strictObject({
  limit: z.int().min(1).default(4),
  returns: z.int().min(0).default(2),
  fixes: z.int().min(0).default(3),
  quietSeconds: Seconds.default(600),
  checkSeconds: Seconds.default(CHECK_SECONDS),
  depth: z.int().min(0).default(2),
  fanOut: z.int().min(0).default(8),
});

const CheckpointsConfig = z.strictObject({
  enabled: z.boolean().default(true),
  keepDays: z.number().positive().default(30),
  largestFileMb: z.number().positive().default(10),
});

const ProjectEntry = z.strictObject({
  /** By adapter, the account of its new sessions. */
  accounts: z.record(z.string(), z.string().min(1)).default({}),
  /** Where its sessions move at a limit, in order. */
  fallback: z.array(z.string().regex(/^[^:\s]+(:[^:\s]+)?$/, "must be AGENT or AGENT:ACCOUNT")).optional(),
});
const AccountsConfig = z.object({
  /** By adapter, and then by name. */
  accounts: z
    .record(z.string(), z.record(AccountName, z.strictObject({ env: AccountVariables.default({}) })))
    .default({}),
  projects: z.record(z.string().regex(/^(\/|~\/|~$)/, "must start with / or ~/"), ProjectEntry).default({}),
});
export type AccountsConfig = z.infer<typeof AccountsConfig>;

/** A port of ours for one preview at a time, and the address under which a proxy passes it on. */
const PreviewPlace = z.strictObject({ port: Port.min(1), url: PublicUrl.optional() });
export type PreviewPlace = z.infer<typeof PreviewPlace>;

const ConfigFile = z.strictObject({
  host: Host.optional(),
  insecure: z.boolean().optional(),
  port: Port.default(DEFAULT_PORT),
  publicUrl: PublicUrl.optional(),
  formerUrls: z.array(PublicUrl).optional(),
  allowedHosts: z.array(z.string().min(1)).default([]),
  previews: z.array(PreviewPlace).default([]),
  defaultAdapter: z.string().optional(),
  closeIdleAfterMinutes: z.number().positive().optional(),
  keepAwake: z.boolean().default(true),
  keepBackupsDays: z.number().positive().default(90),
  checkpoints: CheckpointsConfig.prefault({}),
  env: z.record(z.string().regex(/^[A-Za-z_]\w*$/), z.string()).default({}),
  adapters: z.record(z.string(), AdapterConfig).default({}),
  ...AccountsConfig.shape,
  tasks: TasksConfig.prefault({}),
});
export type Config = z.infer<typeof ConfigFile>;

/** The config file, with `CODETAP_PORT` over it. */
export function loadConfig(home: Home, env: NodeJS.ProcessEnv = process.env): Config {
  const config = readChecked(home.config, ConfigFile);
  if (!env.CODETAP_PORT) return config;
  const port = Port.safeParse(Number(env.CODETAP_PORT));
  if (port.success) return { ...config, port: port.data };
  throw new CodeTapError("bad_config", `CODETAP_PORT is "${env.CODETAP_PORT}". Set it to a number up to 65535.`);
}

/** Only these settings of a file, so that a mistake in another does not matter to a running daemon. */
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
export function savePublicUrl(home: Home, url: string | undefined): void {
  const { publicUrl, formerUrls = [] } = loadConfig(home);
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
