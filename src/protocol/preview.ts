import { z } from "zod";

export const Port = z.coerce.number().int().min(1).max(65_535);

/** A process of a session's that listens on loopback. */
export const Server = z.object({ port: z.number(), command: z.string() }).meta({ id: "Server" });
export type Server = z.infer<typeof Server>;

export const OpenBody = z.object({
  path: z
    .string()
    .max(4000)
    .regex(/^\/(?![/\\])\P{Cc}*$/u, "must start with one /")
    .optional()
    .describe("The page to go to; default: `/`"),
  named: z.boolean().optional().describe("The user has named this port, so it need not be one of the session's"),
});
export type OpenBody = z.infer<typeof OpenBody>;

export const PreviewLink = z.object({ url: z.string().describe("It works once, and only for a minute") });
export type PreviewLink = z.infer<typeof PreviewLink>;

/** What a task runs for `dev` of its project's `.codetap.json`. */
export const DevServer = z
  .object({
    command: z.string(),
    port: z.number().optional().describe("Its `PORT` and `CODETAP_TASK_PORT`"),
    state: z.enum(["off", "running", "exited"]),
    exitCode: z.number().optional(),
    log: z.string().describe("The last lines that it printed"),
  })
  .meta({ id: "DevServer" });
export type DevServer = z.infer<typeof DevServer>;
