import { z } from "zod";
import { Project } from "./session.ts";

/** It names a folder, and goes into `AGENT:ACCOUNT`. */
export const AdapterId = z
  .string()
  .regex(/^[a-z][a-z0-9-]{0,31}$/, "must be up to 32 small letters, digits and dashes, and start with a letter")
  .refine((id) => id !== "auto", 'must not be "auto", which lets CodeTap choose');

export const AgentCommand = z
  .array(z.string().regex(/^[^\0]*$/, "must be text"))
  .refine(([program]) => program, "must name a program")
  .describe("A program that speaks ACP on its standard input and output, then its arguments");

export const AdapterBody = z.object({ id: AdapterId, command: AgentCommand });
export type AdapterBody = z.infer<typeof AdapterBody>;

export const AdapterInfo = z
  .object({
    id: z.string(),
    displayName: z.string(),
    look: z.object({ color: z.string().describe("#rrggbb"), mark: z.string().describe("One character") }),
    available: z.boolean(),
    version: z.string().nullable(),
    path: z.string().nullable(),
    problem: z.string().optional().describe("Why it is not available, and the fix"),
    caution: z.string().optional().describe("To show before it starts: it may act without asking"),
    command: z.array(z.string()).optional().describe("For an agent that the user has added"),
    isDefault: z.boolean(),
    canTrim: z.boolean(),
    canFork: z.boolean().describe("Its conversations can be forked"),
    canReview: z.boolean().describe("It can be kept from changing anything"),
    capabilities: z.object({
      effort: z.boolean(),
      cost: z.boolean(),
      modes: z.array(z.string()),
      planMode: z.boolean(),
      subagents: z.boolean(),
      agentTeams: z.boolean().describe("Agents of its own that work side by side on a shared list of tasks"),
      worktrees: z.boolean().describe("It can move itself to a new git worktree"),
    }),
  })
  .meta({ id: "Adapter" });
export type AdapterInfo = z.infer<typeof AdapterInfo>;

export const Check = z.object({
  name: z.string(),
  status: z.enum(["ok", "warning", "fault"]).describe("A warning does not keep CodeTap from working"),
  detail: z.string().describe("What was found; for a warning or a fault, the fix too"),
});
export type Check = z.infer<typeof Check>;

export const RecentProject = Project.extend({
  checkout: z.string().optional().describe("Where to start a session, if the project is a bare repository"),
  adapter: z.string().describe("Last used here"),
  lastModified: z.number(),
  sessions: z.number(),
});
export type RecentProject = z.infer<typeof RecentProject>;

export const FolderListing = z.object({
  path: z.string(),
  parent: z.string().nullable(),
  folders: z.array(z.object({ name: z.string(), path: z.string(), isRepository: z.boolean() })),
});
export type FolderListing = z.infer<typeof FolderListing>;

export const Device = z.object({
  id: z.string(),
  name: z.string(),
  pairedAt: z.number(),
  lastSeen: z.number(),
  isCaller: z.literal(true).optional().describe("The device that asks"),
});
export type Device = z.infer<typeof Device>;

export const Pairing = z.object({
  code: z.string().describe("Can also be typed"),
  url: z.string().describe("ADDRESS/pair#CODE"),
  trust: z
    .object({
      url: z.string().describe("A page that helps a phone to trust the certificate, before it opens the link"),
      fingerprint: z.string().describe("SHA-256, of the authority that the phone is to trust"),
    })
    .optional()
    .describe("On the local network, with a certificate that CodeTap made"),
  expiresAt: z.number(),
});
export type Pairing = z.infer<typeof Pairing>;

export const SignIn = z.object({ token: z.string(), deviceId: z.string() });
export type SignIn = z.infer<typeof SignIn>;

export const DaemonInfo = z.object({
  name: z.string().describe("The machine's"),
  pid: z.number(),
  build: z.string(),
  host: z.string(),
  port: z.number(),
  url: z.string().describe("The address to open on a phone"),
  publicUrl: z.string().optional(),
  insecure: z.literal(true).optional().describe("It takes plain HTTP from any address"),
  certificate: z.string().optional().describe("While it serves HTTPS: its certificate's SHA-256 fingerprint"),
  warning: z
    .string()
    .optional()
    .describe("What the user should know, such as a repaired database or a Tailscale that does not serve"),
});
export type DaemonInfo = z.infer<typeof DaemonInfo>;

export const Attachment = z.object({
  command: z.array(z.string()).describe("The tmux command that shows the session"),
});
export type Attachment = z.infer<typeof Attachment>;

export const HookSetup = z.object({ adapter: z.string(), ok: z.boolean(), message: z.string() });
export type HookSetup = z.infer<typeof HookSetup>;
