import type { Answer, Question } from "../../protocol/request.ts";
import { notTaken } from "../shared/dialogs.ts";
import type { DialogKeys } from "./questions.ts";

/**
 * A screen reader is told only which question is open, so its rows are chosen by number: the choices, "all of the
 * above" if several are allowed, the user's own words, and then "done".
 */
export async function answerUnseen(keys: DialogKeys, questions: Question[], answer: Answer): Promise<void> {
  const isAt = async (heading: string): Promise<boolean> => (await keys.look())?.includes(`\n${heading}`) ?? false;
  // Someone may have begun at the desk.
  for (let back = 0; back < questions.length && !(await isAt("Question 1 of")); back++) await keys.press("BTab");
  for (const [index, question] of questions.entries()) {
    if (!(await isAt(`Question ${index + 1} of`))) throw notTaken();
    const { choices = [], text } = answer.answers?.[index] ?? {};
    const numbers = choices.map((chosen) => String(question.choices.findIndex(({ label }) => label === chosen) + 1));
    const custom = question.choices.length + (question.multiple ? 2 : 1);
    if (question.multiple) for (const number of numbers) await keys.pressUnseen(number);
    if (!text) await keys.press(question.multiple ? String(custom + 1) : (numbers[0] ?? ""));
    else {
      if (question.choices.length > 0) await keys.pressUnseen(String(custom));
      await keys.enterText(question.multiple ? text : [...choices, text].join(", "));
    }
  }
  if (await isAt("Review your answers")) await keys.press("Enter");
}
