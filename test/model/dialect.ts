import { randomBytes } from "node:crypto";
import type { ServerResponse } from "node:http";
import { withoutNote } from "../../src/protocol/upload-rules.ts";
import type { AnyAgentId } from "../support/agents.ts";

export type Question = { header: string; question: string; options: string[]; multiple?: boolean };

export type TextBlock = { kind: "text" | "thinking"; chunks: Iterable<string> | AsyncIterable<string> };
export type CallBlock = { kind: "call"; name: string; input: unknown };
export type Block = TextBlock | CallBlock;

/** What one model call is answered with. */
export type Reply = Block[];

/** What the script needs of a request's history. Context that the agent injects is left out. */
export type Entry = { kind: "prompt" | "result"; text: string };

/** How one agent is made to do each thing. */
export type Moves = {
  run(commands: string[]): Reply;
  write(path: string, content: string): Reply;
  ask(questions: Question[]): Reply;
  /** One reply per model call, since a plan may have to be saved before it is proposed. */
  plan(text: string): Reply[];
  subagent(prompt: string): Reply;
  call(name: string, input: unknown): Reply;
};

/** One request, understood. */
export type Exchange = {
  model: string;
  entries: Entry[];
  /** Set for a call that is not a turn, such as for a title: the text to answer with. */
  sideAnswer: string | undefined;
  isSubagent: boolean;
  /** The tool that takes structured output, if the request has one. */
  answerTool?: string;
  moves: Moves;
  send(response: ServerResponse, reply: Reply): Promise<void>;
};

/** One limit of a plan. `resetsAt` is in seconds since the epoch. */
export type PlanWindow = { minutes: number; usedPercent: number; resetsAt: number };

/** One vendor's API. */
export type Dialect = {
  agent: AnyAgentId;
  path: RegExp;
  read(body: unknown, path: string): Exchange;
  errorBody(status: number, message: string): object;
  /** The headers that tell a subscriber how much of the plan is used. */
  planHeaders(windows: PlanWindow[]): Record<string, string | number>;
  /** The body of the 429 for a plan that is used up until this time, in seconds since the epoch. */
  limitBody(resetsAt: number): object;
};

export function text(value: string): TextBlock {
  return { kind: "text", chunks: [value] };
}

export function call(name: string, input: unknown): CallBlock {
  return { kind: "call", name, input };
}

export async function wholeText(block: TextBlock): Promise<string> {
  let whole = "";
  for await (const chunk of block.chunks) whole += chunk;
  return whole;
}

export function describedOptions(question: Question): { label: string; description: string }[] {
  return question.options.map((label) => ({ label, description: `Choose ${label}` }));
}

/** Like a real model, it names what the user wants, and does not quote the note that CodeTap has added. */
export function titleFor(prompt: string): string {
  return `About ${withoutNote(prompt).trim().replace(/\s+/g, " ")}`.slice(0, 36).trim();
}

export function newId(prefix: string): string {
  return `${prefix}_${randomBytes(9).toString("hex")}`;
}
