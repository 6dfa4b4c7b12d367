import type { ToolItem } from "../../protocol/item.ts";
import { plainText } from "../../protocol/text.ts";
import { stringField } from "./lenient.ts";
import { listField } from "./tool-call.ts";

export type Answers = NonNullable<ToolItem["answers"]>;

/** Pairs the questions in a call's arguments with what `find` gives for each. Those with no answer are left out. */
export function answersTo(
  input: unknown,
  find: (asked: { question: string; id: string; index: number }) => string | undefined,
): Answers {
  return listField(input, "questions").flatMap((entry, index) => {
    const question = stringField(entry, "question", "title") ?? "";
    const text = plainText(find({ question, id: stringField(entry, "id") ?? "", index }) ?? "").trim();
    return text ? { question: plainText(question), text } : [];
  });
}

/** For `"Question"="answer", "Next"="answer". You can now continue`. Nothing is escaped, so the questions mark the ends. */
export function quotedAnswers(input: unknown, output: string): Answers | undefined {
  const marks = listField(input, "questions").map((entry) => `"${stringField(entry, "question") ?? ""}"="`);
  const end = output.lastIndexOf('". ');
  let from = 0;
  const answers = answersTo(input, ({ index }) => {
    const mark = marks[index] ?? "";
    const at = output.indexOf(mark, from);
    if (at < 0) return undefined;
    const start = at + mark.length;
    const later = marks.slice(index + 1).map((next) => output.indexOf(`", ${next}`, start));
    from = later.find((place) => place >= 0) ?? end;
    return from < start ? undefined : output.slice(start, from);
  });
  return answers.length > 0 ? answers : undefined;
}
