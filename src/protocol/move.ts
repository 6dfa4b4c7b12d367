import { z } from "zod";
import { Settings, StartBody } from "./session.ts";

export const MoveTarget = z.object({
  adapter: z.string().min(1).optional().describe("Default: the session's own. `auto` takes from its fallback list"),
  account: z.string().min(1).optional().describe("Default: the project's"),
  model: Settings.shape.model,
});
export type MoveTarget = z.infer<typeof MoveTarget>;

export const MoveBody = MoveTarget.extend({
  trust: StartBody.shape.trust,
  force: z
    .boolean()
    .optional()
    .describe("Move even if that ends a background command or drops a draft in the terminal"),
  env: StartBody.shape.env,
});
export type MoveBody = z.infer<typeof MoveBody>;

export const MovePlan = z.object({
  adapter: z.string(),
  account: z.string().optional(),
  permissionMode: z.string().optional(),
  handover: z
    .string()
    .optional()
    .describe("What the new agent is sent with its next prompt. There is none if the conversation itself carries over"),
  needsTrust: z.boolean().describe("The new agent does not trust the folder, so the move needs `trust`"),
  warnings: z.array(z.string()).describe("What ending the present agent costs. With any, the move needs `force`"),
});
export type MovePlan = z.infer<typeof MovePlan>;
