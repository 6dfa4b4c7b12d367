import { basename, dirname, join } from "node:path";
import { z } from "zod";
import { Alarm } from "../../platform/async.ts";
import { readText } from "../../platform/files.ts";
import { randomHex } from "../../platform/secrets.ts";
import { squash } from "../../protocol/text.ts";
import type { AgentRequest, AgentTerminal, DriverContext } from "../adapter.ts";
import { notTaken } from "../shared/dialogs.ts";
import { pick } from "../shared/menu.ts";
import * as ask from "../shared/requests.ts";
import { REDRAW_MS } from "../shared/view.ts";
import type { DialogView, View } from "../shared/view.ts";
import type { Calls } from "./calls.ts";
import { EDIT_MODE, sessionCovers } from "./grants.ts";
import { answerQuestions, answersAsMessage, DialogKeys, isQuestionDialog, readQuestions } from "./questions.ts";
import { geminiScreen, titleState } from "./screen.ts";

const PlanInput = z.object({ plan_filename: z.string() });
const GONE_MS = 5000;
const APPROVAL = "I approve the plan. Carry it out.";

interface Controls {
  /** The keys that end a text in a field. */
  submitKeys: string[];
  switchMode(mode: string): Promise<void>;
}

type Found = Omit<AgentRequest, "key"> & { identity: string; stable: boolean };

/** The approval, question or plan on Gemini's screen. Gemini shows one at a time, and only keys can answer it. */
export class Confirmations {
  readonly #context: DriverContext;
  readonly #terminal: AgentTerminal;
  readonly #calls: Calls;
  readonly #controls: Controls;
  #current = { identity: "", key: "" };
  #last: AgentRequest | undefined;
  #missingSince: number | undefined;
  readonly #lookAgain = new Alarm(() => void this.#terminal.look().catch(() => undefined));
  transcriptPath = "";

  constructor(context: DriverContext, terminal: AgentTerminal, calls: Calls, controls: Controls) {
    this.#controls = controls;
    this.#context = context;
    this.#terminal = terminal;
    this.#calls = calls;
  }

  read(view: View): AgentRequest | undefined {
    const found = view.kind === "dialog" ? this.#find(view) : undefined;
    if (found || view.kind === "composer") this.#missingSince = undefined;
    else if (this.#last) {
      const left = (this.#missingSince ??= performance.now()) + REDRAW_MS - performance.now();
      if (left > 0) {
        this.#lookAgain.set(left + 1);
        return this.#last;
      }
    }
    const { identity = "", stable = false } = found ?? {};
    // A call's id names its request across restarts. Without one, the same command could come again.
    if (identity !== this.#current.identity) this.#current = { identity, key: stable ? identity : randomHex(8) };
    this.#last = found && { ...found, key: this.#current.key };
    return this.#last;
  }

  release(): void {
    this.#lookAgain.stop();
  }

  #find(view: DialogView): Found | undefined {
    if (isQuestionDialog(view)) return this.#question(view);
    if (view.menu.some(({ label }) => label.startsWith("Yes, manually accept edits"))) return this.#plan(view);
    if (this.#isPlainPlan(view)) return this.#plan(view);
    return view.menu.some(({ label }) => label === "Allow once") ? this.#approval(view) : undefined;
  }

  /** A screen reader gets no options, and a long plan pushes the heading off the screen. */
  #isPlainPlan({ isPlain, menu, lines }: DialogView): boolean {
    if (!isPlain || menu.length > 0) return false;
    const open = this.#context.conversation()?.openCalls() ?? [];
    const isAsking = titleState(this.#terminal.screen) === "asking";
    return lines[0]?.startsWith("Ready to start implementation?") || (isAsking && open[0]?.name === "exit_plan_mode");
  }

  #approval(view: DialogView): Found {
    const open = this.#context.conversation()?.openCalls() ?? [];
    const { call, tool } = this.#calls.match(view, open) ?? {};
    const text = view.lines.slice(0, view.menu[0]?.row).join("\n").trim();
    const place = /(\d+) of \d+$/.exec(view.lines[0] ?? "")?.[1] ?? "1";
    const identity = `${call?.id ?? (tool ? JSON.stringify(tool) : squash(text.replace(/[─│╭╮╰╯]/g, "")))}:${place}`;
    const forSession = (label: string): boolean => /^Allow (tool )?for this session/.test(label);
    const isOffered = view.menu.some(({ label }) => forSession(label));
    const options = ask.approvalOptions(isOffered ? sessionCovers(text, tool) : undefined);
    const subagent = !call?.id && open.some(({ name }) => name === "invoke_agent") ? "subagent" : undefined;
    return {
      identity,
      stable: call?.id !== undefined,
      kind: "approval",
      tool,
      subagent,
      options,
      title: tool ? ask.approvalTitle(tool) : "Allow this?",
      text: tool ? undefined : text,
      answer: async ({ option, text: reason }) => {
        const wanted = option === ask.ALLOW.id ? (label: string) => label === "Allow once" : forSession;
        await this.#answer(identity, option === ask.DENY.id ? undefined : wanted);
        return { followUp: option === ask.DENY.id && reason ? ask.denialMessage(tool, reason) : undefined };
      },
    };
  }

  #question({ isPlain }: DialogView): Found | undefined {
    const call = this.#call("ask_user");
    const questions = readQuestions(call?.input);
    if (!questions) return undefined;
    const identity = call?.id ?? JSON.stringify(questions);
    return {
      identity,
      stable: call?.id !== undefined,
      kind: "question",
      questions,
      options: ask.QUESTION_OPTIONS,
      title: ask.questionTitle(questions),
      answer: async (answer) => {
        if (answer.option === "cancel") return this.#answer(identity, undefined);
        if (isPlain) return this.#closeAndSay(identity, answersAsMessage(questions, answer));
        await answerQuestions(await this.#keysFor(identity), questions, answer);
        await this.#waitUntilGone(identity);
      },
    };
  }

  #plan(view: DialogView): Found {
    const call = this.#call("exit_plan_mode");
    const name = PlanInput.safeParse(call?.input).data?.plan_filename;
    const plans = join(dirname(dirname(this.transcriptPath)), this.#context.conversationId() ?? "", "plans");
    const text =
      (name && readText(join(plans, basename(name)))) || view.lines.slice(1, view.menu[0]?.row).join("\n").trim();
    const identity = call?.id ?? squash(text);
    return {
      identity,
      stable: call?.id !== undefined,
      kind: "plan",
      title: ask.PLAN_TITLE,
      text,
      options: ask.planOptions(EDIT_MODE),
      answer: async ({ option, text: feedback = "" }) => {
        const label = option === ask.APPROVE.id ? "Yes, manually" : "Yes, automatically";
        if (view.isPlain && option === ask.REVISE.id)
          return this.#closeAndSay(identity, `Revise the plan: ${feedback}`);
        if (view.isPlain) return this.#closeAndSay(identity, APPROVAL, option === ask.APPROVE.id ? "ask" : "edit");
        if (option !== ask.REVISE.id) return this.#answer(identity, (other) => other.startsWith(label));
        const keys = await this.#keysFor(identity);
        await keys.moveTo(view.menu.length);
        await keys.enterText(feedback);
        await this.#waitUntilGone(identity);
      },
    };
  }

  #call(name: string): ReturnType<Calls["candidates"]>[number] | undefined {
    return this.#calls.candidates(this.#context.conversation()?.openCalls() ?? []).find((call) => call.name === name);
  }

  /** With no option wanted, it denies. Escape does that in every dialog, while a digit's meaning moves. */
  async #answer(identity: string, wanted: ((label: string) => boolean) | undefined): Promise<void> {
    const isSame = (view: DialogView): boolean => this.#find(view)?.identity === identity;
    if (!wanted) await this.#keysFor(identity).then(() => this.#terminal.press("Escape"));
    else if (!(await pick({ terminal: this.#terminal, reader: geminiScreen, isSame }, wanted)))
      throw ask.alreadyAnswered();
    await this.#waitUntilGone(identity);
  }

  /** In screen-reader mode, Gemini's questions and plans take no key but Escape. So the answer goes as a message. */
  async #closeAndSay(identity: string, followUp: string, mode?: string): Promise<{ followUp: string }> {
    await this.#answer(identity, undefined);
    if (mode) await this.#controls.switchMode(mode);
    return { followUp };
  }

  async #keysFor(identity: string): Promise<DialogKeys> {
    const keys = new DialogKeys(
      this.#terminal,
      this.#controls.submitKeys,
      (view) => this.#find(view)?.identity === identity,
    );
    if (!(await keys.look())) throw ask.alreadyAnswered();
    return keys;
  }

  async #waitUntilGone(identity: string): Promise<void> {
    if (!(await this.#terminal.until(() => this.#current.identity !== identity, GONE_MS))) throw notTaken();
  }
}
