import { CodeTapError } from "../../protocol/errors.ts";
import type { ToolCall } from "../../protocol/item.ts";
import type { Answer, RequestOption } from "../../protocol/request.ts";

export const ALLOW: RequestOption = { id: "allow", label: "Allow" };
export const ALLOW_SESSION_ID = "allow-session";
export const DENY: RequestOption = { id: "deny", label: "Deny", text: "optional" };
export const QUESTION_OPTIONS: RequestOption[] = [
  { id: "submit", label: "Submit" },
  { id: "cancel", label: "Cancel" },
];
export const APPROVE: RequestOption = { id: "approve", label: "Approve" };
export const APPROVE_EDITS_ID = "approve-edits";
export const REVISE: RequestOption = { id: "revise", label: "Send back", text: "required" };
export const CLOSE: RequestOption = { id: "close", label: "Close" };
export const PLAN_TITLE = "Approve this plan?";

const TITLES: Partial<Record<ToolCall["category"], string>> = {
  shell: "Run this command?",
  read: "Read this file?",
  edit: "Make this edit?",
  write: "Write this file?",
  web: "Reach the web?",
};

/** `covers` is all that "for this session" would grant. An agent that cannot say does not get that option. */
export function approvalOptions(covers: string | undefined): RequestOption[] {
  return [ALLOW, ...(covers ? [{ id: ALLOW_SESSION_ID, label: "Allow for this session", covers }] : []), DENY];
}

/** `covers` is what the agent's edit mode lets it do unasked. */
export function planOptions(covers: string): RequestOption[] {
  return [APPROVE, { id: APPROVE_EDITS_ID, label: "Approve and accept edits", covers }, REVISE];
}

export function approvalTitle(tool: ToolCall): string {
  return TITLES[tool.category] ?? `Use ${tool.name}?`;
}

export function questionTitle(questions: { text: string }[]): string {
  return questions.length === 1 && questions[0] ? questions[0].text : `${questions.length} questions`;
}

/** One question's answer as a list of words: the chosen labels, then the user's own text. */
export function answerParts(answer: Answer, index: number): string[] {
  const given = answer.answers?.[index];
  return [...(given?.choices ?? []), ...(given?.text ? [given.text] : [])];
}

/** For agents whose denial has no room for a reason. */
export function denialMessage(tool: ToolCall | undefined, reason: string): string {
  return `I denied ${tool ? `\`${tool.summary}\`` : "that"}, so it did not run. My reason: ${reason}`;
}

export function alreadyAnswered(): CodeTapError {
  return new CodeTapError("already_answered", "This request was already answered.");
}

export function notOurTerminal(): CodeTapError {
  return new CodeTapError("unsupported", "This agent was started by hand, so do that in its own terminal.");
}
