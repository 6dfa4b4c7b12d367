import { z } from "zod";
import { CheckedCriterion } from "./check.ts";
import { PullRequestSummary, PullRequestText } from "./pull-request.ts";
import { AnyText, ClientId, Project, StartBody, Started } from "./session.ts";

export const TaskState = z.enum([
  "queued",
  "working",
  "waiting",
  "checking",
  "ready",
  "failed",
  "stopped",
  "proposed",
  "landed",
]);
export type TaskState = z.infer<typeof TaskState>;

export const Landed = z.object({
  how: z.enum(["merge", "pull-request"]),
  commit: z.string().describe("The last commit of the task's branch"),
  url: z.string().optional().describe("The pull request"),
  at: z.number(),
});
export type Landed = z.infer<typeof Landed>;

export const Obstacle = z.object({
  kind: z.enum(["conflict", "dirty", "refused"]).describe("Only a conflict can be handed to the worker"),
  text: z.string().describe("The cause and the fix"),
  files: z.array(z.string()),
});
export type Obstacle = z.infer<typeof Obstacle>;

export const Task = z
  .object({
    taskId: z.string(),
    sessionId: z.string().describe("The worker's session, which is saved until the task starts"),
    leadId: z.string().optional().describe("The session whose agent started the task"),
    raceId: z.string().optional().describe("It shares its brief with the other tasks that have this id"),
    kind: z.enum(["ship", "scout"]).describe("A ship task delivers a change, a scout task a report"),
    title: z.string(),
    adapter: z.string(),
    account: z.string().optional(),
    model: z.string().nullable(),
    unattended: z.boolean().describe("The worker runs commands without asking"),
    project: Project,
    worktree: z.string(),
    isCleared: z.literal(true).optional().describe("It was kept from a race, and its worktree and branch are gone"),
    hasDev: z.literal(true).optional().describe("Its project names a dev server"),
    folder: z.string().optional().describe("The sub-folder of the worktree in which the worker runs"),
    branch: z.string(),
    base: z.string().describe("The branch that it began from, and lands on"),
    diffBase: z.string().describe("The `base` to give the session's `changes` and `diff` routes"),
    specId: z.string().optional(),
    state: TaskState.describe("`waiting` is waiting on the user. `proposed` has its work in an open pull request"),
    since: z.number().describe("When it came into this state"),
    reason: z.string().optional().describe("Why it is queued, waiting, failed or stopped, and what to do"),
    step: z
      .object({ text: z.string(), since: z.number().optional() })
      .optional()
      .describe("While working or checking: the running command, or what else goes on"),
    alarm: z.enum(["dead", "wedged"]).optional(),
    checks: z.object({ total: z.number(), passed: z.number(), failed: z.number() }),
    returns: z.number().describe("How often failed checks have gone back to the worker in this round"),
    changed: z.object({ files: z.number(), added: z.number(), removed: z.number() }).optional(),
    behind: z.number().optional().describe("How many commits of its base it lacks"),
    landing: z.literal(true).optional().describe("It is being landed now"),
    obstacle: Obstacle.optional().describe("Why the last landing did not happen"),
    landed: Landed.optional().describe(
      "For a pull request, it is there from the push on. `state` says if it is merged",
    ),
    pullRequest: PullRequestSummary.optional(),
    createdAt: z.number(),
  })
  .meta({ id: "Task" });
export type Task = z.infer<typeof Task>;

export const TaskDetail = Task.extend({
  brief: z.string(),
  criteria: z.array(CheckedCriterion),
  setUp: CheckedCriterion.optional(),
  withheld: z
    .array(z.string())
    .optional()
    .describe("Files that do not land, since the set-up, a check or the dev server made them"),
  report: z.string().optional().describe("The worker's last reply"),
  announcement: Started.shape.announcement,
}).meta({ id: "TaskDetail" });
export type TaskDetail = z.infer<typeof TaskDetail>;

const GitName = z.string().min(1).max(200);
export const CheckCommand = z
  .string()
  .max(4000)
  .regex(/^[^\0]*[^\0\s][^\0]*$/, "must be a command");

/** The content of a new `.codetap.json`. */
export const ProjectSetUp = z.strictObject({
  copy: z.array(z.string().min(1).max(4096)).max(100).optional(),
  setup: CheckCommand.optional(),
  checks: z.array(CheckCommand).max(20).optional(),
});
export type ProjectSetUp = z.infer<typeof ProjectSetUp>;

export const TaskFields = StartBody.omit({ prompt: true, id: true }).extend({
  id: ClientId.optional().describe("The same id again gives the same task"),
  brief: AnyText.optional(),
  specId: z.string().min(1).optional().describe("An approved spec; a brief then adds to it"),
  title: z.string().max(200).optional(),
  kind: Task.shape.kind.optional(),
  checks: z.array(CheckCommand).max(20).optional().describe("Shell commands that must exit with 0"),
  unattended: z.boolean().optional().describe("The same as the mode `yolo`"),
  fallback: z
    .array(z.string().min(1))
    .max(20)
    .optional()
    .describe("Where it moves at a limit, in order: `AGENT` or `AGENT:ACCOUNT`. Default: the project's list"),
  setUpProject: ProjectSetUp.optional().describe("Write this as `.codetap.json` first, and allow its commands"),
  base: GitName.optional().describe("Default: the branch that `cwd` is on"),
  branch: GitName.optional().describe("A new branch; default: one named after the title"),
});

export const saysWhatToDo = [
  ({ brief, specId }: { brief?: string; specId?: string }): boolean => specId !== undefined || Boolean(brief?.trim()),
  { path: ["brief"], message: "must say what to do, unless there is a spec" },
] satisfies [unknown, unknown];

export const TaskBody = TaskFields.refine(...saysWhatToDo);
export type TaskBody = z.infer<typeof TaskBody>;

export const LandBody = z.object({
  how: Landed.shape.how.optional().describe("Default: `merge`"),
  message: z
    .string()
    .max(20_000)
    .optional()
    .describe("For the commit of uncommitted work, else for the merge; default: the title"),
  force: z.boolean().optional().describe("Skip the checks, and land the task even if it has failed or was stopped"),
  pullRequest: PullRequestText.optional().describe("Default: the task's title, and its report with its checks"),
});
export type LandBody = z.infer<typeof LandBody>;

/** What exists only in a task's worktree and branch. */
export const Unsaved = z.object({
  edited: z.array(z.string()),
  untracked: z.array(z.string()),
  ignored: z.array(z.string()).describe("Files that git ignores, but for those of a build or the set-up"),
  remade: z.array(z.string()).describe("What the set-up and builds have made. It goes too, and needs no `discard`"),
  commits: z.array(z.string()).describe("Each as its short id and its subject"),
  fingerprint: z.string().describe("Names these very lists, but for `remade`"),
});
export type Unsaved = z.infer<typeof Unsaved>;

export interface RemoveQuery {
  discard?: boolean;
  /** The fingerprint of the unsaved work that the user saw. If there is other work now, nothing is discarded. */
  seen?: string;
}

/** What a form for a new task, or for a landing, can offer in a folder. */
export const TaskChoices = z.object({
  base: z.string().nullable().describe("The branch that the folder is on"),
  branches: z.array(z.string()),
  setUp: z.string().optional().describe("The project's set-up command"),
  checks: z.array(z.string()).describe("The project's own checks"),
  suggested: ProjectSetUp.optional().describe("For the first task of a project that has no `.codetap.json`"),
  pullRequestProblem: z.string().optional().describe("Why no pull request can be opened"),
});
export type TaskChoices = z.infer<typeof TaskChoices>;
