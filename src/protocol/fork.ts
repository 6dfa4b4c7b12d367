import { z } from "zod";
import { RestoreBody } from "./restore.ts";
import { StartBody } from "./session.ts";

const Id = z.string().min(1).max(500);

/** With none of `before`, `after` and `beforeItem`, the fork has the whole conversation. */
export const ForkBody = StartBody.extend({
  id: StartBody.shape.id.describe("The same id again gives the same fork"),
  before: Id.optional().describe(
    "The first turn that the fork does not have: its id, the start of that, or its number",
  ),
  after: Id.optional().describe("The last turn that the fork has"),
  beforeItem: Id.optional().describe("The first prompt that the fork does not have, by its item's id"),
  cwd: z.string().min(1).optional().describe("Another folder than the original's"),
  worktree: z.boolean().optional().describe("In a worktree of its own, with the files as they were then"),
  restore: z.boolean().optional().describe("First put the folder's files back as they were then"),
  force: RestoreBody.shape.force,
  withUploads: z
    .boolean()
    .optional()
    .describe("`prompt` carries the pictures and PDFs of the first prompt that the fork does not have"),
});
export type ForkBody = z.infer<typeof ForkBody>;

/** The worktree that was made for a fork. */
export const ForkWorktree = z
  .object({ sessionId: z.string(), worktree: z.string(), branch: z.string(), repository: z.string() })
  .meta({ id: "ForkWorktree" });
export type ForkWorktree = z.infer<typeof ForkWorktree>;
