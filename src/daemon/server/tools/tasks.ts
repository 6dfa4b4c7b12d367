import { z } from "zod";
import { sessionTool } from "../../../core/tools/toolbox.ts";
import type { Tool } from "../../../core/tools/toolbox.ts";
import type { CheckedCriterion } from "../../../protocol/check.ts";
import { CodeTapError } from "../../../protocol/errors.ts";
import { CheckCommand, TaskBody } from "../../../protocol/task.ts";
import type { Task } from "../../../protocol/task.ts";
import type { Services } from "../services.ts";
import { ChildAccount } from "./sessions.ts";

const taskId = z.string().describe("From start_task or list_tasks");
/** A lead pays for every character, and a command's end says the most. */
const OUTPUT_SHOWN = 2000;
const LONGEST_WAIT_SECONDS = 300;

/** What a lead can do. No tool answers a request, lands a task or discards work: those are the user's. */
export function taskTools({ core, lifecycle, tasks }: Services): Tool[] {
  const own = (leadId: string, id: string): string => {
    const task = tasks.get(id);
    if (task.leadId === leadId) return task.taskId;
    throw new CodeTapError("forbidden", "You can reach only the tasks that you started.");
  };

  return [
    sessionTool({
      name: "start_task",
      description:
        "Give work to another coding agent, in a git worktree and branch of its own, made from the last commit of your branch. " +
        "When its turn ends its checks run, and failures go back to it. Only the user can land its change. send_message takes a task's id too.",
      effect: "changes",
      input: {
        brief: z.string().optional().describe("All that the worker needs to know. It does not see your conversation"),
        specId: z.string().optional().describe("An approved spec to carry out; its criteria are the checks"),
        title: z.string().optional(),
        adapter: z.enum(core.agents.ids()).optional(),
        account: ChildAccount,
        model: z.string().optional(),
        mode: z.enum(["plan", "ask", "edit", "yolo"]).optional().describe("At most your own; yolo is unattended"),
        scout: z.boolean().optional().describe("It investigates and leaves a report, and delivers no change"),
        checks: z
          .array(CheckCommand)
          .optional()
          .describe("Shell commands that prove it done. The user must approve them"),
      },
      async run({ mode, scout, ...rest }, caller) {
        const parsed = TaskBody.safeParse({
          ...rest,
          cwd: caller.cwd,
          permissionMode: mode,
          kind: scout ? "scout" : "ship",
        });
        const fault = parsed.error?.issues[0];
        if (!parsed.data) throw new CodeTapError("bad_request", `${fault?.path.join(".")} ${fault?.message}.`);
        const task = await tasks.create(parsed.data, caller.sessionId);
        const next = lifecycle.get(caller.sessionId)?.takesMessages
          ? "A message will tell you when it finishes or needs something, so end your turn instead of polling."
          : "No message can reach this session, so call read_task with waitSeconds to wait for it.";
        return { ...inBrief(task), next };
      },
    }),
    sessionTool({
      name: "list_tasks",
      description: "List the tasks that you started, with their state.",
      effect: "reads",
      input: {},
      run: (_, caller) =>
        tasks
          .list()
          .filter(({ leadId }) => leadId === caller.sessionId)
          .map(inBrief),
    }),
    sessionTool({
      name: "read_task",
      description: "Read the state, check results and report of a task that you started.",
      effect: "reads",
      input: {
        taskId,
        waitSeconds: z
          .int()
          .min(0)
          .max(LONGEST_WAIT_SECONDS)
          .default(0)
          .describe("First wait for it to finish or need something"),
      },
      async run(input, caller) {
        const task = await tasks.wait(own(caller.sessionId, input.taskId), input.waitSeconds);
        const { worktree, changed, report, setUp, criteria } = task;
        return {
          ...inBrief(task),
          worktree,
          changed,
          setUp: setUp && verdict(setUp),
          criteria: criteria.map(verdict),
          report,
        };
      },
    }),
    sessionTool({
      name: "retry_task",
      description: "Go on with a task of yours that has failed, was stopped or is wedged.",
      effect: "changes",
      input: { taskId },
      run: async (input, caller) => inBrief(await tasks.retry(own(caller.sessionId, input.taskId))),
    }),
    sessionTool({
      name: "stop_task",
      description: "End the worker of a task of yours. Its worktree stays.",
      effect: "changes",
      input: { taskId },
      run: async (input, caller) => inBrief(await tasks.stop(own(caller.sessionId, input.taskId), "lead")),
    }),
    sessionTool({
      name: "remove_task",
      description: "Remove a task of yours, with its worktree and branch. It is refused if work would be lost.",
      effect: "changes",
      input: { taskId },
      run: (input, caller) => tasks.remove(own(caller.sessionId, input.taskId), "lead"),
    }),
  ];
}

function inBrief(task: Task): object {
  const { title, kind, adapter, account, state, reason, step, branch, checks, unattended, pullRequest } = task;
  return {
    taskId: task.taskId,
    title,
    kind,
    adapter,
    account,
    state,
    reason,
    step: step?.text,
    branch,
    checks,
    unattended,
    pullRequest,
  };
}

function verdict({ text, result }: CheckedCriterion): object {
  const output = result?.outcome === "passed" ? undefined : result?.output.slice(-OUTPUT_SHOWN);
  return { text, outcome: result?.outcome ?? "not run", output };
}
