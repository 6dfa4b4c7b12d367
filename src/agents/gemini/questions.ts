import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import type { Answer, Question } from "../../protocol/request.ts";
import { oneLine, squash } from "../../protocol/text.ts";
import type { AgentTerminal } from "../adapter.ts";
import { notTaken } from "../shared/dialogs.ts";
import { answerParts } from "../shared/requests.ts";
import { REDRAW_MS } from "../shared/view.ts";
import type { DialogView } from "../shared/view.ts";
import { geminiScreen, geminiTyping } from "./screen.ts";

const AskUser = z.object({
  questions: z.array(
    z.object({
      question: z.string(),
      header: z.string().optional(),
      type: z.string().catch("choice"),
      multiSelect: z.boolean().catch(false),
      options: z.array(z.object({ label: z.string(), description: z.string().optional() })).catch([]),
    }),
  ),
});

const STEP_MS = 10_000;

export function readQuestions(input: unknown): Question[] | undefined {
  return AskUser.safeParse(input).data?.questions.map(({ question, header, type, options, multiSelect }) => {
    const choices = type === "yesno" ? [{ label: "Yes" }, { label: "No" }] : type === "text" ? [] : options;
    return { text: question, header, choices, multiple: multiSelect && type === "choice", freeText: true };
  });
}

export function isQuestionDialog(view: DialogView): boolean {
  return view.lines[0] === "Answer Questions";
}

export function answersAsMessage(questions: Question[], answer: Answer): string {
  const lines = questions.map(({ text }, index) => `- ${text} ${answerParts(answer, index).join(", ")}`);
  return ["My answers to your questions:", ...lines].join("\n");
}

/** Works a dialog one seen step at a time: each key goes only to the dialog that was there a moment before. */
export class DialogKeys {
  readonly #terminal: AgentTerminal;
  readonly #submitKeys: string[];
  readonly #isOurs: (view: DialogView) => boolean;

  constructor(terminal: AgentTerminal, submitKeys: string[], isOurs: (view: DialogView) => boolean) {
    this.#submitKeys = submitKeys;
    this.#terminal = terminal;
    this.#isOurs = isOurs;
  }

  /** The dialog's lines, or undefined once it has closed. A half-drawn frame shows none, so that is waited out. */
  look(): Promise<string | undefined> {
    return this.#terminal.until(() => this.#lines(), REDRAW_MS);
  }

  #lines(): string | undefined {
    const view = geminiScreen.read(this.#terminal.screen);
    return view.kind === "dialog" && this.#isOurs(view) ? view.lines.join("\n") : undefined;
  }

  press(...keys: string[]): Promise<void> {
    return this.#step(() => this.#terminal.press(...keys));
  }

  /** Waits for a frame, and a moment more, since Gemini acts on a frame's state only shortly after drawing it. */
  async see(wanted: RegExp): Promise<void> {
    if (!(await this.#terminal.until(() => wanted.test(this.#lines() ?? ""), STEP_MS))) throw notTaken();
    await sleep(REDRAW_MS);
  }

  /** Enters text into the field that has the focus, which holds one line. */
  async enterText(text: string): Promise<void> {
    await this.#step(() => this.#terminal.paste(text.replace(/\s*\n\s*/g, " ")));
    await sleep(geminiTyping.pauseMs);
    await this.press(...this.#submitKeys);
  }

  /** Rows scroll, so the wanted one may not be on screen yet. */
  async moveTo(number: number): Promise<void> {
    for (let step = 0; step < 20; step++) {
      const at = Number(/^\s*●\s+(\d+)\./m.exec((await this.look()) ?? "")?.[1] ?? Infinity);
      if (at === number) return;
      await this.press(at < number ? "Down" : "Up");
    }
    throw notTaken();
  }

  async #step(action: () => Promise<void>): Promise<void> {
    const before = await this.look();
    if (before === undefined) throw notTaken();
    await action();
    do {
      if (!(await this.#terminal.until(() => this.#lines() !== before, STEP_MS))) throw notTaken();
      // The next step depends on this frame, so it must be a whole one.
      await sleep(REDRAW_MS / 3);
    } while ((await this.look()) === before);
  }
}

export async function answerQuestions(keys: DialogKeys, questions: Question[], answer: Answer): Promise<void> {
  const shows = async (text: string): Promise<boolean> =>
    squash((await keys.look()) ?? "").includes(squash(oneLine(text, 30).replace(/…$|[*_`]/g, "")));
  const onReview = (): Promise<boolean> => shows("Review your answers");
  for (const [index, question] of questions.entries()) {
    // Someone may have begun at the desk.
    for (
      let back = 0;
      index === 0 && back < questions.length && ((await onReview()) || !(await shows(question.text)));
      back++
    )
      await keys.press("BTab");
    const { choices = [], text } = answer.answers?.[index] ?? {};
    const custom = question.choices.length + (question.multiple ? 2 : 1);
    if (question.multiple) {
      await tick(keys, question, choices);
      if (text) await keys.moveTo(custom).then(() => keys.enterText(text));
      if ((await shows(question.text)) && !(await onReview())) await keys.press(String(custom + 1));
    } else if (text) {
      if (question.choices.length > 0) await keys.moveTo(custom);
      await keys.enterText([...choices, text].join(", "));
    } else {
      await keys.moveTo(question.choices.findIndex(({ label }) => label === choices[0]) + 1);
      await keys.press("Enter");
    }
  }
  if (await onReview()) await keys.press("Enter");
}

async function tick(keys: DialogKeys, question: Question, wanted: string[]): Promise<void> {
  for (const [index, { label }] of question.choices.entries()) {
    await keys.moveTo(index + 1);
    const box = /^\s*●\s+\d+\.\s+\[(.)\]/m.exec((await keys.look()) ?? "")?.[1];
    if (box === undefined) throw notTaken();
    if ((box === "x") === wanted.includes(label)) continue;
    await keys.press("Enter");
    // Any other redraw also ends that step, and Done must not overtake the tick.
    await keys.see(new RegExp(`^\\s*●\\s+${index + 1}\\.\\s+\\[${box === "x" ? " " : "x"}\\]`, "m"));
  }
}
