// The script language, the same for every agent. The last line of the newest prompt that is a directive decides:
//
//   say:TEXT             reply TEXT; a literal \n is a newline
//   slow:N               stream the lines w1..wN, 50 ms apart
//   hold:NAME            stream "holding NAME", wait for model.release(NAME), end with "released NAME"
//   mute:NAME            send nothing until the release, then "released NAME"
//   think:TEXT           think "Thinking about TEXT", then reply TEXT
//   run:COMMAND          run a shell command; one that writes needs approval
//   runs:ONE|TWO         run several in one reply
//   write:PATH           write "hello\n" to a file
//   ask                  ask "Which colour?": Red or Blue
//   ask:JSON             ask [{header, question, options, multiple?}]
//   plan:TEXT            propose a plan; the agent must be in plan mode
//   sub:DIRECTIVE        start a subagent with that prompt
//   call:TOOL JSON       call any tool, by the agent's name for it
//   calls:N TOOL JSON    call it N times in one reply
//   fail:CODE            answer with that HTTP status
//   limit:SECONDS        answer that the plan is used up until that time since the epoch
//   json:ONE|TWO         answer ONE, through structured output if it is on offer, and TWO when asked again;
//                        an answer that starts with NAME> waits for model.release(NAME)
//   handed:DIRECTIVE     follow it only where a handover quotes it
//
// Tool results are answered "done", and a prompt with no directive "ok".
import { setTimeout as sleep } from "node:timers/promises";
import { type Entry, type Exchange, type Moves, type Question, type Reply, text } from "./dialect.ts";
import type { Gates } from "./gates.ts";

/** One model call of a turn. `results` has the tool results since the prompt. */
export type Turn = { prompt: string; results: string[]; moves: Moves };

/** A reply, an HTTP status to fail with, or a plan's limit. */
export type Answer = Reply | number | { resetsAt: number };

const DIRECTIVE = /^(?:ask$|(?:say|slow|hold|mute|think|runs?|write|ask|plan|sub|call|fail|limit|calls):)/;
const HANDED = /^>\s+(?:User: )?handed:/;
const COLOUR: Question = { header: "Colour", question: "Which colour?", options: ["Red", "Blue"] };

export function currentTurn(entries: Entry[], moves: Moves): Turn {
  const start = entries.findLastIndex((entry) => entry.kind === "prompt");
  return { prompt: entries[start]?.text ?? "", results: entries.slice(start + 1).map((entry) => entry.text), moves };
}

export function plainReply({ results }: Turn): Reply {
  return [text(results.length > 0 ? "done" : "ok")];
}

/** Undefined when the prompt has no directive. */
export async function followDirective(turn: Turn, gates: Gates): Promise<Answer | undefined> {
  const lines = turn.prompt.split("\n").map((line) => line.trim().replace(HANDED, ""));
  const directive = lines.findLast((line) => DIRECTIVE.test(line));
  if (directive === undefined) return undefined;
  const [verb, argument] = splitOnce(directive, ":");
  const prose = argument.replaceAll("\\n", "\n");
  const { moves, results } = turn;

  if (verb === "plan") return moves.plan(prose)[results.length] ?? plainReply(turn);
  if (results.length > 0) return plainReply(turn);
  switch (verb) {
    case "say":
      return [text(prose)];
    case "slow":
      return [{ kind: "text", chunks: paced(numberedLines(Number(argument)), 50) }];
    case "hold":
      return [{ kind: "text", chunks: held(argument, gates) }];
    case "mute":
      await gates.wait(argument);
      return [text(`released ${argument}`)];
    case "think":
      return [{ kind: "thinking", chunks: [`Thinking about ${prose}`] }, text(prose)];
    case "run":
      return moves.run([argument]);
    case "runs":
      return moves.run(argument.split("|"));
    case "write":
      return moves.write(argument, "hello\n");
    case "ask":
      return moves.ask(argument ? (JSON.parse(argument) as Question[]) : [COLOUR]);
    case "sub":
      return moves.subagent(argument);
    case "call": {
      const [name, json] = splitOnce(argument, " ");
      return moves.call(name, JSON.parse(json || "{}"));
    }
    case "calls": {
      const [count, rest] = splitOnce(argument, " ");
      const [name, json] = splitOnce(rest, " ");
      return Array.from({ length: Number(count) }, () => moves.call(name, JSON.parse(json || "{}"))).flat();
    }
    case "limit":
      return Number(argument) * 1000 > Date.now() ? { resetsAt: Number(argument) } : plainReply(turn);
    default:
      if (!/^[45]\d\d$/.test(argument)) throw new Error(`${directive} names no error status`);
      return Number(argument);
  }
}

/** Undefined unless the prompt, or the one whose answer it refuses, has the directive `json`. */
export async function followJson({ entries, answerTool, moves }: Exchange, gates: Gates): Promise<Reply | undefined> {
  const prompts = entries.filter(({ kind }) => kind === "prompt").map((entry) => entry.text);
  const isAgain = /^Your answer .* was refused/m.test(prompts.at(-1) ?? "");
  const answers = /^json:(.*)$/m.exec(prompts.at(isAgain ? -2 : -1) ?? "")?.[1]?.split("|");
  if (!answers) return undefined;
  const [, gate, answer = ""] = /^(?:(\w+)>)?(.*)$/.exec(answers.at(isAgain ? -1 : 0) ?? "") ?? [];
  if (gate) await gates.wait(gate);
  return answerTool && answer.startsWith("{") ? moves.call(answerTool, JSON.parse(answer)) : [text(answer)];
}

export async function* paced(chunks: string[], gapMs: number): AsyncIterable<string> {
  for (const [index, chunk] of chunks.entries()) {
    if (index > 0) await sleep(gapMs);
    yield chunk;
  }
}

// Lines, because Claude Code and Codex show nothing of an unfinished one.
function numberedLines(count: number): string[] {
  return Array.from({ length: count }, (_, index) => `w${index + 1}${index + 1 < count ? "\n" : ""}`);
}

async function* held(name: string, gates: Gates): AsyncIterable<string> {
  yield `holding ${name}\n\n`;
  await gates.wait(name);
  yield `released ${name}`;
}

function splitOnce(value: string, separator: string): [string, string] {
  const [head = "", ...rest] = value.split(separator);
  return [head, rest.join(separator)];
}
