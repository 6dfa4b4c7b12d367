// What the config file may hold. The descriptions are the manual's table of settings, which `npm run docs` writes.
import { z } from "zod";
import { AccountName, AccountVariables } from "../protocol/account.ts";
import { CHECK_SECONDS } from "../protocol/check.ts";
import { AgentCommand } from "../protocol/machine.ts";

export const Port = z.int().min(0).max(65_535);
export const Host = z.union(
  [z.ipv4(), z.ipv6(), z.literal("localhost")],
  "must be an IP address, such as 127.0.0.1 or 0.0.0.0",
);
export const PublicUrl = z
  .url({ protocol: /^https?$/, abort: true, error: "must be an address such as https://codetap.example.com" })
  .refine((text) => new URL(text).href === `${new URL(text).origin}/`, "must have no path: CodeTap needs a whole host")
  .transform((text) => new URL(text).origin);
const AgentId = z.string().meta({ title: "AGENT" });
const Seconds = z
  .number()
  .positive()
  .max(7 * 24 * 3600);

export const AdapterConfig = z.strictObject({
  enabled: z.boolean().default(true).describe("Whether that agent is used"),
  binary: z.string().min(1).optional().describe("Its executable, if that is not on your PATH"),
  acp: AgentCommand.optional().describe("The command of an ACP agent, as an array. `codetap agents add` sets it"),
  extraArgs: z.array(z.string()).default([]).describe("Arguments for each of its launches"),
});
export type AdapterConfig = z.infer<typeof AdapterConfig>;

const TasksConfig = z.strictObject({
  limit: z.int().min(1).default(4).describe("How many tasks run at once"),
  returns: z.int().min(0).default(2).describe("How often failed checks go back to the worker"),
  fixes: z.int().min(0).default(3).describe("How often a worker may fix and push a pull request's failed checks"),
  quietSeconds: Seconds.default(600).describe("How long a worker may be silent before you are told"),
  checkSeconds: Seconds.default(CHECK_SECONDS).describe("The time limit of each set-up or check command"),
  depth: z.int().min(0).default(2).describe("How many levels of agents may start agents"),
  fanOut: z.int().min(0).default(8).describe("How many live sessions and open tasks one agent may have started"),
});

const CheckpointsConfig = z.strictObject({
  enabled: z.boolean().default(true).describe("Whether each turn's files are recorded"),
  keepDays: z.number().positive().default(30).describe("How long a checkpoint is kept"),
  largestFileMb: z.number().positive().default(10).describe("Larger files are left out of checkpoints"),
});

const Account = z.strictObject({ env: AccountVariables.default({}).describe("The variables of that account") });
const ProjectEntry = z.strictObject({
  accounts: z
    .record(AgentId, z.string().min(1).describe("The account of new sessions in that folder and below"))
    .default({}),
  fallback: z
    .array(z.string().regex(/^[^:\s]+(:[^:\s]+)?$/, "must be AGENT or AGENT:ACCOUNT"))
    .optional()
    .describe("Where its sessions move at a plan's limit, in order"),
});
const Folder = z
  .string()
  .regex(/^(\/|~\/|~$)/, "must start with / or ~/")
  .meta({ title: "FOLDER" });
export const AccountsConfig = z.object({
  accounts: z.record(AgentId, z.record(AccountName.meta({ title: "NAME" }), Account)).default({}),
  projects: z.record(Folder, ProjectEntry).default({}),
});
export type AccountsConfig = z.infer<typeof AccountsConfig>;

/** A port of ours for one preview at a time, and the address under which a proxy passes it on. */
const PreviewPlace = z.strictObject({ port: Port.min(1), url: PublicUrl.optional() });
export type PreviewPlace = z.infer<typeof PreviewPlace>;

export const ConfigFile = z.strictObject({
  host: Host.optional().describe("Where to listen, if not on loopback. `--host` sets it"),
  insecure: z.boolean().optional().describe("Takes plain HTTP from any address. `--insecure` sets it"),
  port: Port.default(3456).describe("The port of the app and the API"),
  publicUrl: PublicUrl.optional().describe("The address for phones. `--tailscale` and `--public-url` set it"),
  tailscale: z.boolean().optional().describe("Has Tailscale serve that address while the daemon runs"),
  formerUrls: z.array(PublicUrl).optional().describe("Earlier public addresses, which still answer"),
  allowedHosts: z.array(z.string().min(1)).default([]).describe("More names of this machine"),
  previews: z.array(PreviewPlace).default([]).describe("The ports that previews may use, each as `{port, url?}`"),
  defaultAdapter: z.string().optional().describe("The agent to use if you name none; otherwise the first installed"),
  closeIdleAfterMinutes: z.number().positive().optional().describe("Closes a session that is idle for that long"),
  keepAwake: z.boolean().default(true).describe("Whether the machine is kept awake for its agents"),
  keepBackupsDays: z
    .number()
    .positive()
    .default(90)
    .describe("How long a trim of an unused conversation can be undone"),
  checkpoints: CheckpointsConfig.prefault({}),
  env: z
    .record(z.string().regex(/^[A-Za-z_]\w*$/), z.string())
    .default({})
    .describe("Variables for every launch"),
  adapters: z.record(AgentId, AdapterConfig).default({}),
  ...AccountsConfig.shape,
  tasks: TasksConfig.prefault({}),
});
export type Config = z.infer<typeof ConfigFile>;
