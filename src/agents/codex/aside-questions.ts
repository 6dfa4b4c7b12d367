import { z } from "zod";
import type { Answer } from "../../protocol/request.ts";
import type { AgentRequest } from "../adapter.ts";
import { answerParts, QUESTION_OPTIONS, questionTitle } from "../shared/requests.ts";

/** Outside plan mode a question is a message: the turn goes on, and the answer is a user message in an envelope. */
export const AsideQuestion = z.object({
  id: z.string(),
  questions: z.array(z.object({ title: z.string(), options: z.array(z.string()).nullish() })).min(1),
});
export type AsideQuestion = z.infer<typeof AsideQuestion>;

/** `reply` gets the text to send, or nothing if the user cancelled. */
export function asideRequest(asked: AsideQuestion, reply: (text: string | undefined) => Promise<void>): AgentRequest {
  const questions = asked.questions.map(({ title, options }) => {
    return { text: title, choices: (options ?? []).map((label) => ({ label })), multiple: true, freeText: true };
  });
  return {
    key: asked.id,
    kind: "question",
    title: questionTitle(questions),
    questions,
    options: QUESTION_OPTIONS,
    aside: true,
    answer: (answer) => reply(answer.option === "cancel" ? undefined : envelope(asked, answer)),
  };
}

function envelope({ id, questions }: AsideQuestion, answer: Answer): string {
  const replies = questions.map(({ title }, index) => ({
    answer: answerParts(answer, index).join(", "),
    question: title,
    questionItemId: JSON.stringify(["request_user_input_async", id, index]),
  }));
  return `<send_user_message_question_reply>\n${JSON.stringify(replies)}\n</send_user_message_question_reply>`;
}
