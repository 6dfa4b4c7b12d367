import { z } from "zod";
import type { ToolCall } from "../../protocol/item.ts";
import type { AgentRequest } from "../adapter.ts";
import { maybe, maybeBoolean, maybeString, stringField } from "../conversation/lenient.ts";
import { withDiff } from "../conversation/tool-call.ts";
import { ALLOW, ALLOW_SESSION_ID, alreadyAnswered, answerParts, approvalOptions } from "../shared/requests.ts";
import { approvalTitle, denialMessage, QUESTION_OPTIONS, questionTitle } from "../shared/requests.ts";
import type { Part } from "./database.ts";
import { isNotFound, type Server } from "./server.ts";
import { describeCall } from "./tools.ts";

const asked = { id: z.string(), sessionID: z.string() };

export const Permission = z.object({
  ...asked,
  permission: z.string(),
  patterns: z.array(z.string()),
  /** What "always" would allow. */
  always: z.array(z.string()).catch([]),
  metadata: z.unknown(),
  tool: maybe(z.object({ messageID: z.string(), callID: z.string() })),
});
export type Permission = z.infer<typeof Permission>;

export const Questions = z.object({
  ...asked,
  questions: z.array(
    z.object({
      question: z.string(),
      header: maybeString,
      options: z.array(z.object({ label: z.string(), description: maybeString })),
      multiple: maybeBoolean,
      custom: maybeBoolean,
    }),
  ),
});
export type Questions = z.infer<typeof Questions>;

const REASONS: Record<string, (patterns: string) => string> = {
  external_directory: (patterns) => `It reaches outside the project: ${patterns}`,
  doom_loop: () => "It has made the same call several times in a row.",
};
const WHOLE_TOOLS: Record<string, string> = { edit: "Edits to any file", webfetch: "Fetching any web page" };

/** `part` is the call that asks. */
export function approvalOf(
  server: Server,
  request: Permission,
  part: Part | undefined,
  hasOthers: () => boolean,
): AgentRequest {
  const { id, permission, patterns, always, metadata } = request;
  const call = describeCall(part?.tool ?? permission, part?.state?.input ?? metadata);
  const diff = stringField(metadata, "diff");
  const tool: ToolCall = diff ? withDiff(call, diff) : call;
  const whole = WHOLE_TOOLS[permission] ?? `Any use of ${permission}`;
  const covers = always.includes("*") ? whole : always.map((pattern) => `\`${pattern}\``).join(", ");
  return {
    key: id,
    kind: "approval",
    title: approvalTitle(tool),
    text: REASONS[permission]?.(patterns.join(", ")),
    tool,
    options: approvalOptions(covers || undefined),
    async answer({ option, text }) {
      const reply = option === ALLOW.id ? "once" : option === ALLOW_SESSION_ID ? "always" : "reject";
      const reason = (reply === "reject" && text) || undefined;
      // A denial takes the other open requests with it. That ends the turn before the model has read the reason.
      const followUp = reason && hasOthers() ? denialMessage(tool, reason) : undefined;
      await answer(server, `/permission/${id}/reply`, { reply, message: followUp ? undefined : reason });
      return { followUp };
    },
  };
}

export function questionOf(server: Server, request: Questions): AgentRequest {
  const questions = request.questions.map(({ question: text, header, options: choices, multiple, custom }) => ({
    text,
    header,
    choices,
    multiple: multiple ?? false,
    freeText: custom ?? true,
  }));
  return {
    key: request.id,
    kind: "question",
    title: questionTitle(questions),
    questions,
    options: QUESTION_OPTIONS,
    answer(given) {
      if (given.option !== "submit") return answer(server, `/question/${request.id}/reject`);
      const answers = questions.map((_, index) => answerParts(given, index));
      return answer(server, `/question/${request.id}/reply`, { answers });
    },
  };
}

async function answer(server: Server, path: string, body?: object): Promise<void> {
  await server.post(path, body).catch((error: unknown) => {
    throw isNotFound(error) ? alreadyAnswered() : error;
  });
}
