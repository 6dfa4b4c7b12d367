import { z } from "zod";
import { LandBody, Task, TaskBody, TaskChoices, TaskDetail, Unsaved } from "../task.ts";
import { Ok, Text, USER, USER_OR_AGENT } from "./route.ts";
import type { Table } from "./route.ts";

const InFolder = z.object({ cwd: z.string().min(1) });
export const Removal = z.object({
  discard: z.stringbool().default(false),
  seen: z.string().optional().describe("The `fingerprint` of the unsaved work that may go"),
});

export const TASK_ROUTES = {
  "POST /api/tasks": {
    summary: "Start a task in a worktree of its own",
    takes: USER_OR_AGENT,
    body: TaskBody,
    bodySize: "large",
    reply: TaskDetail,
  },
  "GET /api/tasks": {
    summary: "The tasks, newest first",
    takes: USER_OR_AGENT,
    query: z.object({ cwd: Text }),
    reply: z.array(Task),
  },
  "GET /api/task-choices": {
    summary: "What a task in this folder can start from",
    takes: USER,
    query: InFolder,
    reply: TaskChoices,
  },
  "GET /api/task-commands": {
    summary: "The commands that are allowed in every task of this folder's project",
    takes: USER,
    query: InFolder,
    reply: z.array(z.string()),
  },
  "DELETE /api/task-commands": {
    summary: "Forget the commands that this folder's project allows",
    takes: USER,
    query: InFolder,
    reply: z.array(z.string()),
  },
  "GET /api/tasks/:id": {
    summary: "One task, with its results and report; `wait` gives it so many seconds to finish or need something",
    takes: USER_OR_AGENT,
    query: z.object({ wait: z.coerce.number().int().min(0).max(3600).default(0) }),
    reply: TaskDetail,
  },
  "POST /api/tasks/:id/retry": {
    summary: "Go on with a task that failed, was stopped or is wedged",
    takes: USER_OR_AGENT,
    reply: TaskDetail,
  },
  "POST /api/tasks/:id/stop": {
    summary: "End its worker and commands; the worktree stays",
    takes: USER_OR_AGENT,
    reply: TaskDetail,
  },
  "POST /api/tasks/:id/check": { summary: "Start its checks again", takes: USER, reply: TaskDetail },
  "POST /api/tasks/:id/land": {
    summary: "Merge its work into its base, or open a pull request",
    takes: USER,
    body: LandBody.nullish(),
    reply: TaskDetail,
  },
  "POST /api/tasks/:id/resolve": {
    summary: "Hand the conflict of its last landing to the worker",
    takes: USER,
    reply: TaskDetail,
  },
  "GET /api/tasks/:id/unsaved": { summary: "What removing it would lose", takes: USER, reply: Unsaved },
  "DELETE /api/tasks/:id": {
    summary: "Remove its worker, worktree and branch; unsaved work needs `discard`",
    takes: USER_OR_AGENT,
    query: Removal,
    reply: Ok,
  },
} satisfies Table;
