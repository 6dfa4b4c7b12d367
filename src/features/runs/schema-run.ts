import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import { CHECK_CALL } from "../../protocol/run-check.ts";
import type { JsonSchema, RunBody, RunEnd, RunFrame, RunUsage } from "../../protocol/run.ts";
import { oneLine } from "../../protocol/text.ts";
import { type Answer, askAgain, askForJson, readAnswer } from "./json-answer.ts";
import type { FirstTry, Run } from "./run.ts";
import type { Validator } from "./schema.ts";

/** What a run with a schema needs of the runs that carry out its tries. */
export interface Tries {
  /** Starts that try, or joins it if an earlier daemon has started it. */
  start(body: RunBody, firstTry?: FirstTry): Run;
  /** Keeps other runs out of the session until this one has ended. */
  reserve(sessionId: string): void;
  /** Closes a session that was kept open for a second try. */
  tidy(sessionId: string): Promise<void>;
}

/** A try's id follows from its run's, so a daemon that takes over finds it again. */
export function tryIds(runId: string): [first: string, second: string] {
  return [`${runId}:1`, `${runId}:2`];
}

/** A run whose answer must match a schema: one turn, and one more if it does not. Its caller sees a single run. */
export class SchemaRun {
  readonly #run: Run;
  readonly #body: RunBody;
  readonly #schema: JsonSchema;
  readonly #tries: Tries;
  #sessionId: string | undefined;

  constructor(run: Run, body: RunBody, schema: JsonSchema, tries: Tries) {
    this.#run = run;
    this.#body = body;
    this.#schema = schema;
    this.#tries = tries;
  }

  /** `takenOver` is a second try that an earlier daemon has started. */
  async carryOut(takenOver?: Run): Promise<void> {
    const { compileSchema } = await import("./schema.ts");
    const validate = compileSchema(this.#schema);
    const end = await (takenOver?.firstTry
      ? this.#finish(takenOver, takenOver.firstTry, validate)
      : this.#begin(validate));
    if (this.#sessionId) await this.#tries.tidy(this.#sessionId);
    this.#run.close(end);
  }

  async #begin(validate: Validator): Promise<RunEnd> {
    const [run, body, schema] = [this.#run, this.#body, this.#schema];
    const [firstId, secondId] = tryIds(run.id);
    const end = await this.#follow(
      this.#tries.start({ ...body, id: firstId, prompt: askForJson(body.prompt, schema) }),
    );
    if (end.type === "error") return end;
    const answer = await this.#check(end.text, validate);
    if (answer instanceof CodeTapError) return failed(end, answer);
    if ("data" in answer) return { ...end, ...answer };

    run.emit({ type: "notice", text: `Asking once more, since the answer was refused: ${oneLine(answer.fault, 500)}` });
    // The conversation has kept its settings.
    const { cwd, env, tools, agentArgs, force, rejoin } = body;
    const prompt = askAgain(end.text, answer.fault, schema);
    const again = { id: secondId, prompt, resume: end.sessionId, cwd, env, tools, agentArgs, force, rejoin, schema };
    const firstTry = { id: firstId, result: end, events: run.events.length };
    return this.#finish(this.#tries.start(again, firstTry), firstTry, validate);
  }

  async #finish(second: Run, { result: first, events }: FirstTry, validate: Validator): Promise<RunEnd> {
    this.#run.skipTo(events);
    const last = await this.#follow(second);
    const end = {
      ...first,
      ...last,
      text: last.text || first.text,
      toolCalls: [...first.toolCalls, ...(last.toolCalls ?? [])],
      deniedTools: [...first.deniedTools, ...(last.deniedTools ?? [])],
      usage: addUsage(first.usage, last.usage ?? {}),
    };
    if (last.type === "error") return end;
    const answer = await this.#check(last.text, validate);
    if (answer instanceof CodeTapError) return failed(end, answer);
    if ("data" in answer) return { ...end, ...answer };
    const message = `The answer did not match the schema in two tries: ${oneLine(answer.fault, 2000)}. Make the prompt or the schema clearer, or try another --model.`;
    return failed(end, new CodeTapError("invalid_output", message));
  }

  /** An error is one that another try would not fix. */
  async #check(text: string, validate: Validator): Promise<Answer | CodeTapError> {
    const run = this.#run;
    const answer = readAnswer(text);
    if (run.stopReason || "fault" in answer) return run.stopReason ?? answer;
    if (this.#body.checksData) {
      const reply = await run.calls.call(CHECK_CALL, answer, run.signal);
      return run.stopReason ?? (reply.isError ? { fault: reply.text } : answer);
    }
    try {
      const fault = validate(answer.data);
      return fault === undefined ? answer : { fault };
    } catch (error) {
      return new CodeTapError("bad_request", messageOf(error));
    }
  }

  /** Passes a try's events and calls on to the caller, and the caller's stop to the try. */
  #follow(turn: Run): Promise<RunEnd> {
    const run = this.#run;
    const stop = (): void => run.stopReason && turn.stop(run.stopReason);
    stop();
    run.signal.addEventListener("abort", stop);
    const calls = new Map<string, AbortController>();
    turn.follow((frame: RunFrame) => {
      if (frame.type === "result" || frame.type === "error") return;
      if (frame.type === "call_cancelled") return calls.get(frame.callId)?.abort();
      if (frame.type === "call") {
        const call = new AbortController();
        calls.set(frame.callId, call);
        return void run.calls
          .call(frame.name, frame.input, call.signal)
          .then((reply) => turn.calls.answer(frame.callId, reply))
          // The agent no longer waits for it.
          .catch(() => undefined);
      }
      if (frame.type === "start") this.#tries.reserve((this.#sessionId = frame.sessionId));
      if (!turn.firstTry) return run.emit(frame);
      if (frame.type !== "start") run.emit("id" in frame ? { ...frame, id: `again-${frame.id}` } : frame);
    });
    return turn.ended;
  }
}

function failed(end: RunEnd, { code, message }: CodeTapError): RunEnd {
  return { ...end, type: "error", code, error: message };
}

function addUsage(first: RunUsage, second: RunUsage): RunUsage {
  const usage: RunUsage = { contextTokens: second.contextTokens ?? first.contextTokens };
  for (const key of ["inputTokens", "cachedInputTokens", "outputTokens", "costUsd"] as const)
    if ((first[key] ?? second[key]) !== undefined) usage[key] = (first[key] ?? 0) + (second[key] ?? 0);
  return usage;
}
