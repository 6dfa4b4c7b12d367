import { z } from "zod";
import { ProjectPath } from "./changes.ts";
import { ClientId } from "./session.ts";

const ByOthers = z.array(ProjectPath).describe("Someone else changed these while a turn ran, so they stay");
const Unexplained = z
  .array(ProjectPath)
  .describe("No tool call accounts for these. A command changed them, or someone else did while a turn ran");

export const Restore = z
  .object({
    id: z.string(),
    kind: z.enum(["restore", "discard", "undo"]),
    state: z.enum(["waiting", "running", "done", "failed", "cancelled"]).describe("`waiting`: for a turn to end"),
    at: z.number(),
    before: z.string().optional().describe("Of a restore: the turn before which the files were as they are put"),
    total: z.number().describe("How many files it changed"),
    files: z.array(ProjectPath).describe("The first 100 of them"),
    notRestored: z.array(ProjectPath).optional().describe("The turns changed these too, but they were not recorded"),
    byOthers: ByOthers.optional(),
    unexplained: Unexplained.optional(),
    reason: z.string().optional().describe("Why it failed"),
    needsForce: z.literal(true).optional().describe("It failed because files had changed since"),
    canUndo: z.boolean(),
    isUndone: z.literal(true).optional(),
  })
  .meta({ id: "Restore" });
export type Restore = z.infer<typeof Restore>;

const Asked = z.object({
  id: ClientId.optional().describe("The same id again changes nothing"),
  force: z
    .union([z.boolean(), z.array(ProjectPath)])
    .optional()
    .describe("Also overwrite the files that have changed since, or only those that it names. That can be undone too"),
});

export const RestoreBody = Asked.extend({
  before: z.string().min(1).optional().describe("A turn's id, the start of it, or its number. Default: the last turn"),
});
export type RestoreBody = z.infer<typeof RestoreBody>;

export const RestorePlanQuery = RestoreBody.pick({ before: true }).extend({
  at: z.coerce
    .number()
    .optional()
    .describe("In place of `before`: the time of a prompt, also one that a fork has inherited"),
});
export type RestorePlanQuery = z.infer<typeof RestorePlanQuery>;

export const UndoBody = Asked.extend({
  restore: z.string().min(1).optional().describe("Default: the newest that can be undone"),
});
export type UndoBody = z.infer<typeof UndoBody>;

export const DiscardBody = z.object({
  id: Asked.shape.id,
  path: ProjectPath.min(1),
  version: z.string().max(100).optional().describe("From the list of changes. It is refused if the file has another"),
});
export type DiscardBody = z.infer<typeof DiscardBody>;

export const RestorePlan = z.object({
  total: z.number().describe("How many files it would change"),
  files: z.array(z.object({ path: ProjectPath, action: z.enum(["rewrite", "recreate", "delete"]) })),
  laterTurns: z.number().describe("How many turns after this one it takes back too"),
  changedSince: z.array(ProjectPath).describe("These need `force`"),
  notRestored: z.array(ProjectPath),
  byOthers: ByOthers,
  unexplained: Unexplained,
});
export type RestorePlan = z.infer<typeof RestorePlan>;
