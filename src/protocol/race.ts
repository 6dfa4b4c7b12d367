import { z } from "zod";
import { Review } from "./review.ts";
import { StartBody } from "./session.ts";
import { LandBody, saysWhatToDo, Task, TaskDetail, TaskFields, Unsaved } from "./task.ts";

export const MOST_ENTRANTS = 8;

const WORKER = { adapter: true, account: true, model: true, effort: true } as const;

export const RaceBody = TaskFields.omit({ ...WORKER, branch: true, kind: true })
  .extend({
    entrants: z.array(StartBody.pick(WORKER)).min(2).max(MOST_ENTRANTS).describe("Each gets a task of its own"),
  })
  .refine(...saysWhatToDo);
export type RaceBody = z.infer<typeof RaceBody>;

export const StartedRace = z.object({
  raceId: z.string(),
  tasks: z.array(TaskDetail),
  skipped: z
    .array(z.object({ adapter: z.string().optional(), model: z.string().optional(), reason: z.string() }))
    .describe("The entrants that could not start"),
});
export type StartedRace = z.infer<typeof StartedRace>;

export const Entrant = TaskDetail.extend({
  workMs: z.number().describe("The time of its worker's turns"),
  tokens: z.number().optional().describe("Missing if its agent saves no counts"),
  review: Review.optional().describe("The newest"),
}).meta({ id: "Entrant" });
export type Entrant = z.infer<typeof Entrant>;

export const Race = z.object({
  raceId: z.string(),
  title: z.string(),
  tasks: z
    .array(Entrant)
    .describe("By checks passed, then by smaller diff. One with no changes comes after its equals"),
});
export type Race = z.infer<typeof Race>;

export const KeepBody = LandBody.extend({
  discard: z.boolean().optional().describe("Remove the other tasks of its race, with their work"),
  seen: z
    .record(z.string(), z.string())
    .optional()
    .describe("By task, the `fingerprint` of the work that may go. If there is other work now, nothing happens"),
});
export type KeepBody = z.infer<typeof KeepBody>;

export const Kept = z.object({
  task: TaskDetail,
  stays: z.string().optional().describe("Why the kept task's own worktree is still there despite `discard`"),
  removed: z.array(z.string()).describe("The ids of the tasks that are gone"),
  left: z.array(
    z.object({
      task: Task,
      unsaved: Unsaved.optional(),
      reason: z.string().optional().describe("Why it could not be removed"),
    }),
  ),
});
export type Kept = z.infer<typeof Kept>;

export const Wins = z.array(z.object({ adapter: z.string(), model: z.string().nullable(), wins: z.number() }));
export type Wins = z.infer<typeof Wins>;
