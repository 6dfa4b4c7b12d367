import { z } from "zod";
import type { Answer } from "../../protocol/request.ts";
import type { AgentRequest } from "../adapter.ts";
import * as ask from "../shared/requests.ts";
import { sessionGrant } from "./grants.ts";
import { DENIED_BY_USER } from "./reader-text.ts";
import { describeClaudeTool } from "./tools.ts";

export const PermissionHook = z.object({
  tool_name: z.string(),
  tool_input: z.record(z.string(), z.unknown()),
  permission_suggestions: z.array(z.looseObject({})).catch([]),
  cwd: z.string().optional(),
  agent_id: z.string().optional(),
  agent_type: z.string().optional(),
});
export type PermissionHook = z.infer<typeof PermissionHook>;

const EDIT_MODE = "any edit in the project, and commands such as rm, mv and sed on its files";

const Questions = z.array(
  z.object({
    question: z.string(),
    header: z.string().optional(),
    multiSelect: z.boolean().catch(false),
    options: z.array(z.object({ label: z.string(), description: z.string().optional() })).catch([]),
  }),
);

/** One `PermissionRequest` hook as a request, and an answer as that hook's decision. */
export interface Permission {
  request: Omit<AgentRequest, "key" | "answer">;
  decide: (answer: Answer) => object;
}

export function readPermission(hook: PermissionHook): Permission {
  const questions = hook.tool_name === "AskUserQuestion" && Questions.safeParse(hook.tool_input.questions).data;
  const { request, decide } = questions
    ? question(hook, questions)
    : hook.tool_name === "ExitPlanMode"
      ? plan(hook)
      : approval(hook);
  return { request: { ...request, subagent: hook.agent_id && (hook.agent_type || "subagent") }, decide };
}

export function hookReply(decision: object): string {
  return JSON.stringify({ hookSpecificOutput: { hookEventName: "PermissionRequest", decision } });
}

function approval(hook: PermissionHook): Permission {
  const tool = describeClaudeTool(hook.tool_name, hook.tool_input);
  const { allows, updatedPermissions } = sessionGrant(hook) ?? {};
  return {
    request: { kind: "approval", title: ask.approvalTitle(tool), tool, options: ask.approvalOptions(allows) },
    decide({ option, text }) {
      if (option === ask.DENY.id) return deny(text);
      return option === ask.ALLOW_SESSION_ID ? { behavior: "allow", updatedPermissions } : { behavior: "allow" };
    },
  };
}

function question(hook: PermissionHook, asked: z.infer<typeof Questions>): Permission {
  const questions = asked.map(({ question: text, header, options, multiSelect }) => {
    return { text, header, choices: options, multiple: multiSelect, freeText: true };
  });
  return {
    request: { kind: "question", title: ask.questionTitle(questions), questions, options: ask.QUESTION_OPTIONS },
    decide(answer) {
      if (answer.option === "cancel") return deny(undefined);
      const answers = questions.map(({ text }, index) => [text, ask.answerParts(answer, index).join(", ")]);
      return { behavior: "allow", updatedInput: { ...hook.tool_input, answers: Object.fromEntries(answers) } };
    },
  };
}

function plan({ tool_input: input }: PermissionHook): Permission {
  const text = typeof input.plan === "string" ? input.plan : "The agent wants to leave plan mode. It wrote no plan.";
  return {
    request: { kind: "plan", title: ask.PLAN_TITLE, text, options: ask.planOptions(EDIT_MODE) },
    decide(answer) {
      if (answer.option === ask.REVISE.id) return deny(answer.text);
      const mode = answer.option === ask.APPROVE_EDITS_ID ? "acceptEdits" : "default";
      // Claude ignores an allow that has no `updatedInput` here.
      return {
        behavior: "allow",
        updatedInput: input,
        updatedPermissions: [{ type: "setMode", mode, destination: "session" }],
      };
    },
  };
}

/** As at the desk: with a reason the turn goes on, and without one it ends. */
function deny(reason: string | undefined): object {
  return reason
    ? { behavior: "deny", message: `${DENIED_BY_USER} To tell you how to proceed, the user said:\n${reason}` }
    : { behavior: "deny", message: DENIED_BY_USER, interrupt: true };
}
