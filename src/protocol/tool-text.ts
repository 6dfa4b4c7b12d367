// How every client words what the user decided about a tool call.
import type { ToolCall, ToolItem } from "./item.ts";

export function statusLabel(tool: ToolItem): string {
  const { category, status, answers } = tool;
  if (isProposal(tool) && status === "done") return "approved";
  if (isProposal(tool) && status === "denied") return "sent back";
  if (category === "question" && (status === "denied" || answers?.length === 0)) return "not answered";
  return answers ? "answered" : status;
}

/** The answers, the feedback or the reason. The row itself names a lone question. */
export function usersWords({ answers = [], reason, input }: ToolItem): string | undefined {
  const isLone = answers.length === 1 && (askedIn(input)?.length ?? 1) === 1;
  const lines = answers.map(({ question, text }) => (isLone ? text : `${question} ${text}`));
  return lines.join("\n") || reason;
}

/** Whether the output only tells the model what the label and the user's words already show. */
export function isOutputRedundant(tool: ToolItem): boolean {
  const { category, status, answers, reason } = tool;
  if (isProposal(tool) && (status === "done" || status === "denied")) return true;
  if (category === "question" && status === "denied") return true;
  return answers !== undefined || reason !== undefined;
}

/** A question's arguments as lines of plain text, with the choices that it offered. */
export function questionText({ category, input }: ToolCall): string | undefined {
  const asked = category === "question" ? askedIn(input) : undefined;
  return asked
    ?.map((entry) => {
      const options = field(entry, "options");
      const choices = (Array.isArray(options) ? options : []).map((option: unknown) => {
        const parts = [option, field(option, "label"), field(option, "description")];
        return `- ${parts.filter((part) => typeof part === "string" && part).join(": ")}`;
      });
      const text = field(entry, "question") ?? field(entry, "title");
      return [typeof text === "string" ? text : "", ...choices].join("\n");
    })
    .join("\n\n");
}

/** The category also has the call that enters plan mode. */
function isProposal({ category, name }: ToolCall): boolean {
  return category === "plan" && !/^enter/i.test(name);
}

function askedIn(input = ""): unknown[] | undefined {
  try {
    const questions = field(JSON.parse(input), "questions");
    return Array.isArray(questions) && questions.length > 0 ? questions : undefined;
  } catch {
    return undefined;
  }
}

function field(value: unknown, name: string): unknown {
  return typeof value === "object" && value !== null ? Reflect.get(value, name) : undefined;
}
