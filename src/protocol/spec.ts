import { z } from "zod";
import { CheckedCriterion, Criterion } from "./check.ts";
import { ClientId, StartBody } from "./session.ts";
import { NewFiles } from "./upload.ts";

const DAY_SECONDS = 24 * 3600;

export const SpecStatus = z.enum(["draft", "approved", "in progress", "done"]);
export type SpecStatus = z.infer<typeof SpecStatus>;

export const SpecProblem = z.object({ line: z.number(), message: z.string().describe("The cause and the fix") });
export type SpecProblem = z.infer<typeof SpecProblem>;

export const SpecAttachment = z.object({ name: z.string(), path: z.string(), mediaType: z.string(), size: z.number() });
export type SpecAttachment = z.infer<typeof SpecAttachment>;

export const SpecSummary = z
  .object({
    id: z.string().describe("Its folder's name, such as 001-sign-in"),
    title: z.string(),
    path: z.string().describe("Of its spec.md"),
    status: SpecStatus.describe("From CodeTap's database, whatever the file says"),
    edited: z.boolean().describe("The files differ from the approved copy, which is still the one that runs"),
    problems: z.array(SpecProblem),
    counts: z.object({ criteria: z.number(), commands: z.number(), passed: z.number(), failed: z.number() }),
  })
  .meta({ id: "SpecSummary" });
export type SpecSummary = z.infer<typeof SpecSummary>;

/** The approved criteria, with the results of the last check in one work tree. */
export const SpecCheck = z.object({
  state: z.enum(["running", "passed", "failed", "cancelled"]),
  startedAt: z.number(),
  criteria: z.array(CheckedCriterion),
});
export type SpecCheck = z.infer<typeof SpecCheck>;

/** What a task of the spec had proved when it landed. It outlasts the task. */
export const SpecLanding = z.object({
  taskId: z.string(),
  title: z.string(),
  at: z.number(),
  criteria: z.array(CheckedCriterion),
});
export type SpecLanding = z.infer<typeof SpecLanding>;

export const Spec = SpecSummary.extend({
  root: z.string().describe("The top of the work tree, where its commands run"),
  projectPath: z.string().optional().describe("The `project.path` of its tasks"),
  hash: z.string().describe("Names this very content, attachments included"),
  text: z.string().describe("The whole file"),
  description: z.string(),
  criteria: z.array(Criterion),
  details: z.string().describe("The rest of the Markdown: hints, tokens, and sections of the user's own"),
  attachments: z.array(SpecAttachment),
  approved: z.object({ at: z.number(), hash: z.string(), criteria: z.array(Criterion) }).optional(),
  check: SpecCheck.optional(),
  landings: z.array(SpecLanding).optional().describe("Its tasks that have landed, newest first"),
  describing: z
    .object({
      state: z.enum(["running", "failed"]),
      adapter: z.string().optional(),
      error: z.string().optional(),
      code: z.string().optional(),
    })
    .optional()
    .describe("The turn in which an agent describes the pictures, unless it has ended well"),
}).meta({ id: "Spec" });
export type Spec = z.infer<typeof Spec>;

/** What goes when a spec is deleted. */
export const SpecDeletion = z
  .object({
    id: z.string(),
    folder: z.string(),
    files: z.array(z.string()).describe("Every file in the folder, by its path from there"),
    hash: z.string().describe("Names these very files"),
  })
  .meta({ id: "SpecDeletion" });
export type SpecDeletion = z.infer<typeof SpecDeletion>;

/** What the user approved. Nothing else is ever run, or handed to a worker. */
export interface ApprovedSpec {
  id: string;
  title: string;
  /** The whole file, as it was. */
  text: string;
  criteria: Criterion[];
  /** In the work tree where it was approved: another may not have them. */
  attachments: SpecAttachment[];
  root: string;
  hash: string;
  at: number;
  status: Exclude<SpecStatus, "draft">;
}

/** What an edit hook needs to know about a file. */
export const SpecFileFacts = z.object({
  isSpec: z.boolean().describe("It is, or would be, a specs/NNN-slug/spec.md"),
  id: z.string().optional().describe("Also set for an attachment"),
  approved: z.boolean().describe("It is the file or an attachment of a spec that the user has approved"),
  problems: z.array(SpecProblem),
});
export type SpecFileFacts = z.infer<typeof SpecFileFacts>;

export const InFolder = z.object({ cwd: z.string().min(1).describe("Any folder of the work tree") });

export const SpecFields = z.object({
  title: z.string().max(200).optional().describe("Left out of a new spec, its first sentence"),
  description: z.string().max(100_000).optional().describe("What is wanted and why, as Markdown"),
  criteria: z
    .array(
      z.object({
        text: z.string().max(2000).describe("One thing that must hold"),
        command: z
          .string()
          .max(10_000)
          .optional()
          .describe("A shell command that exits with 0 only if it does; run at the top of the project"),
      }),
    )
    .max(100)
    .optional(),
});
export type SpecFields = z.infer<typeof SpecFields>;

const attachments = NewFiles.optional();
const wait = z.boolean().optional().describe("Reply when it has ended; hanging up then cancels it");

export const NewSpecBody = InFolder.extend({
  ...SpecFields.shape,
  attachments,
  id: ClientId.optional().describe("Chosen by the caller; the same id again gives the same spec"),
});
export type NewSpecBody = z.infer<typeof NewSpecBody>;

export const SpecUpdateBody = InFolder.extend({
  ...SpecFields.shape,
  attachments,
  detach: z.array(z.string()).optional().describe("The names of attachments to remove"),
  text: z.string().max(1_000_000).optional().describe("The whole file anew"),
  status: SpecStatus.optional().describe("`draft` withdraws the approval; no status gives one"),
  hash: z.string().optional().describe("Refuse if the spec is no longer this one"),
  replaces: z
    .string()
    .optional()
    .describe("Refuse if the file's text is no longer this. `hash` leaves out front matter and ticked boxes"),
});
export type SpecUpdateBody = z.infer<typeof SpecUpdateBody>;

export const ApproveBody = InFolder.extend({
  hash: z.string().describe("Of the spec that the user saw"),
});
export type ApproveBody = z.infer<typeof ApproveBody>;

export const CheckBody = InFolder.extend({
  env: StartBody.shape.env,
  timeoutSeconds: z.number().positive().max(DAY_SECONDS).optional().describe("For each command"),
  wait,
});
export type CheckBody = z.infer<typeof CheckBody>;

export const DescribeBody = InFolder.extend({
  ...StartBody.pick({ adapter: true, model: true, trust: true, env: true }).shape,
  wait,
});
export type DescribeBody = z.infer<typeof DescribeBody>;
