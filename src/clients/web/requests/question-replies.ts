import type { Answer, Question } from "../../../protocol/request.ts";

/** What the user has entered for one question so far. */
export interface Reply {
  choices: string[];
  text: string;
}

export const NO_REPLY: Reply = { choices: [], text: "" };

/** A single-choice question takes a choice or the user's words, never both. */
export function withChoice(question: Question, reply: Reply, label: string): Reply {
  if (!question.multiple) return { choices: [label], text: "" };
  const labels = question.choices.map((choice) => choice.label);
  return { ...reply, choices: labels.filter((other) => reply.choices.includes(other) !== (other === label)) };
}

export function withText(question: Question, reply: Reply, text: string): Reply {
  return { choices: question.multiple || text.trim() === "" ? reply.choices : [], text };
}

export function isComplete(questions: readonly Question[], replies: readonly Reply[]): boolean {
  return questions.every((_, index) => {
    const { choices, text } = replies[index] ?? NO_REPLY;
    return choices.length > 0 || text.trim() !== "";
  });
}

export function toAnswers(replies: readonly Reply[]): Answer["answers"] {
  return replies.map(({ choices, text }) => (text.trim() ? { choices, text: text.trim() } : { choices }));
}
