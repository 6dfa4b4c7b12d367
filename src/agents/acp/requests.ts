// An agent's requests as cards, and the user's answers as the agent takes them.
import type { CreateElicitationRequest, PermissionOption, ToolCallUpdate } from "@agentclientprotocol/sdk";
import { z } from "zod";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Answer, Question } from "../../protocol/request.ts";
import type { AgentRequest } from "../adapter.ts";
import type { Answers } from "../conversation/answers.ts";
import { contentText } from "../conversation/content.ts";
import { listOf, maybe, maybeBoolean, maybeString, parse, stringField } from "../conversation/lenient.ts";
import { ALLOW, ALLOW_SESSION_ID, answerParts, APPROVE, APPROVE_EDITS_ID } from "../shared/requests.ts";
import { approvalOptions, approvalTitle, denialMessage } from "../shared/requests.ts";
import { PLAN_TITLE, planOptions, QUESTION_OPTIONS, questionTitle } from "../shared/requests.ts";
import { scopeOf } from "./grants.ts";
import type { Profile } from "./profile.ts";
import { blocksOf, describeCall } from "./tools.ts";

export interface Response {
  result: unknown;
  /** The call will not run. */
  isDenial?: boolean;
  /** The key of the later calls that it allows too. */
  grant?: string;
  /** The protocol has no room for a reason, so it goes as the next message. */
  followUp?: string;
  /** For the timeline, since what an agent reports of them has no common shape. */
  answers?: Answers;
}

export interface Card extends Omit<AgentRequest, "key" | "answer"> {
  toolCallId?: string;
  /** It only asks to read what the user has attached to a message. */
  readsUploads?: boolean;
  /** The key of the grant that would allow it. */
  grant?: string;
  respond(answer: Answer): Response;
}

const Asked = z.object({
  questions: z.array(
    z.object({
      question: z.string(),
      header: maybeString,
      options: listOf(z.object({ label: z.string(), description: maybeString })),
      multiSelect: maybeBoolean,
    }),
  ),
});
const Titled = maybe(listOf(z.object({ const: z.string(), title: z.string(), description: maybeString })));
const Listed = z.object({ enum: maybe(listOf(z.string())), oneOf: Titled, anyOf: Titled });
const Field = Listed.extend({ type: z.string(), title: maybeString, description: maybeString, items: maybe(Listed) });
const Form = z.object({ requestedSchema: z.object({ properties: z.record(z.string(), Field) }) });
const EmptyForm = z.object({ requestedSchema: z.object({ properties: z.strictObject({}).nullish() }) });
const YES_OR_NO = [
  { const: true, title: "Yes" },
  { const: false, title: "No" },
];

export function permissionCard(profile: Profile, call: ToolCallUpdate, options: PermissionOption[]): Card {
  const tool = describeCall(profile, call);
  const once = options.filter(({ kind }) => kind === "allow_once").map(({ optionId }) => optionId);
  const rejection = options.find(({ kind }) => kind === "reject_once")?.optionId;
  const deny = (followUp?: string): Response => ({ result: outcome(rejection), isDenial: true, followUp });
  const { plan, questionTool } = profile;

  const questions = tool.name === questionTool ? questionsIn(call.rawInput) : undefined;
  if (questions) {
    const submit = (answer: Answer): Response => {
      const answers = Object.fromEntries(questions.map((_, index) => [index, answerParts(answer, index).join(", ")]));
      return { result: { ...outcome(once[0]), answers } };
    };
    return questionCard(questions, submit, deny());
  }

  if (tool.name === plan?.tool && once.includes(plan.approve)) {
    const chosen: Record<string, string> = { [APPROVE.id]: plan.approve, [APPROVE_EDITS_ID]: plan.approveEdits };
    return {
      kind: "plan",
      title: PLAN_TITLE,
      text: stringField(call.rawInput, "plan") ?? contentText(blocksOf(call)),
      options: planOptions("edits of files"),
      respond: ({ option, text }) => (chosen[option] ? { result: outcome(chosen[option]) } : deny(text)),
    };
  }

  const text = contentText(blocksOf(call)) || (tool.category === "read" && call.title) || undefined;
  if (once.length === 1 && call.kind !== "switch_mode") {
    // An agent that offers no "always" wants to be asked each time, perhaps by a rule of the user's.
    const scope = options.some(({ kind }) => kind === "allow_always") ? scopeOf(call) : undefined;
    return {
      kind: "approval",
      title: approvalTitle(tool),
      text,
      tool,
      subagent: profile.subagentIn?.(call._meta ?? {}),
      options: approvalOptions(scope?.covers),
      grant: scope?.key,
      respond({ option, text: reason }) {
        if (option === ALLOW_SESSION_ID) return { result: outcome(once[0]), grant: scope?.key };
        return option === ALLOW.id ? { result: outcome(once[0]) } : deny(reason && denialMessage(tool, reason));
      },
    };
  }

  // Its choices mean something that only its own words can say.
  const own = options.map(({ name, kind }, index) => ({
    id: String(index + 1),
    label: name,
    covers: kind === "allow_always" ? "later calls too; the agent does not say which" : undefined,
  }));
  return {
    kind: "dialog",
    title: call.title ?? approvalTitle(tool),
    text,
    tool,
    options: rejection ? own : [...own, { id: "cancel", label: "Cancel" }],
    respond({ option }) {
      const chosen = options[Number(option) - 1];
      return { result: outcome(chosen?.optionId), isDenial: !chosen?.kind.startsWith("allow") };
    },
  };
}

export function formCard(form: CreateElicitationRequest): Card {
  const cancel = { result: { action: "cancel" } };
  const fields = Object.entries(parse(Form, form)?.requestedSchema.properties ?? {});
  if (fields.length === 0) {
    // Only a form with no fields can be accepted as it is.
    const isPlain = form.mode === "form" && parse(EmptyForm, form);
    return {
      kind: "dialog",
      title: "The agent asks",
      text: [form.message, stringField(form, "url")].filter(Boolean).join("\n\n"),
      options: QUESTION_OPTIONS.slice(isPlain ? 0 : 1),
      respond: ({ option }) => (option === "submit" ? { result: { action: "accept", content: {} } } : cancel),
    };
  }
  const questions = fields.map(([name, field]): Question => {
    const choices = choicesOf(field).map(({ title, description }) => ({ label: title, description }));
    const text = fields.length === 1 ? form.message : (field.description ?? field.title ?? name);
    return { text, header: field.title, choices, multiple: field.type === "array", freeText: choices.length === 0 };
  });
  const submit = (answer: Answer): Response => {
    const content = fields.map(([name, field], index) => [name, valueOf(name, field, answerParts(answer, index))]);
    return { result: { action: "accept", content: Object.fromEntries(content) as unknown } };
  };
  return { ...questionCard(questions, submit, cancel), text: fields.length > 1 ? form.message : undefined };
}

function questionCard(questions: Question[], submit: Card["respond"], cancel: Response): Card {
  return {
    kind: "question",
    title: questionTitle(questions),
    questions,
    options: QUESTION_OPTIONS,
    respond(answer) {
      if (answer.option !== "submit") return cancel;
      const answers = questions.map(({ text }, index) => ({
        question: text,
        text: answerParts(answer, index).join(", "),
      }));
      return { ...submit(answer), answers };
    },
  };
}

function questionsIn(input: unknown): Question[] | undefined {
  return parse(Asked, input)?.questions.map(({ question, header, options, multiSelect = false }) => ({
    text: question,
    header,
    choices: options,
    multiple: multiSelect,
    freeText: true,
  }));
}

function choicesOf(field: z.infer<typeof Field>): { const: string | boolean; title: string; description?: string }[] {
  const { oneOf, anyOf, enum: plain = [] } = field.items ?? field;
  if (field.type === "boolean") return YES_OR_NO;
  return oneOf ?? anyOf ?? plain.map((value) => ({ const: value, title: value }));
}

function valueOf(name: string, field: z.infer<typeof Field>, parts: string[]): unknown {
  const values = parts.map((part) => choicesOf(field).find(({ title }) => title === part)?.const ?? part);
  if (field.type === "array") return values;
  if (field.type !== "number" && field.type !== "integer") return values[0];
  const number = Number(values[0]);
  if (field.type === "integer" ? Number.isInteger(number) : Number.isFinite(number)) return number;
  throw new CodeTapError("bad_request", `"${field.title ?? name}" takes a number. Answer with one.`);
}

function outcome(optionId: string | undefined): object {
  return { outcome: optionId === undefined ? { outcome: "cancelled" } : { outcome: "selected", optionId } };
}
