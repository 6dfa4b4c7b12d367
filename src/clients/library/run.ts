import { resolve } from "node:path";
import { Readable } from "node:stream";
import { definedEnv, launchEnv } from "../../platform/home.ts";
import type { Home } from "../../platform/home.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { CHECK_CALL } from "../../protocol/run-check.ts";
import type { RunFailure, RunProgress, RunResult } from "../../protocol/run.ts";
import { runTurn } from "../api/run.ts";
import { AnswerCheck } from "./answer.ts";
import { callTool, describeTool } from "./host-tools.ts";
import type { HostTool, ToolSchema } from "./host-tools.ts";

export interface RunOptions<Data = unknown> {
  prompt: string;
  /** A zod 4 schema. The result has `data` that it has parsed, or the run fails with `invalid_output`. */
  schema?: ToolSchema<Data>;
  /** Default: this process's folder. */
  cwd?: string;
  /** An agent's id, such as `claude` or `codex`; `adapters()` lists them. Default: the config's, else the first that is available. */
  adapter?: string;
  /** One of the agent's accounts, or `default`. Default: the project's. */
  account?: string;
  /** An alias such as `gemini-flash`, or any id that the agent knows. */
  model?: string;
  effort?: string;
  /** `plan`, `ask`, `edit`, `yolo`, or one of the agent's own. What would need approval is denied. */
  permissionMode?: string;
  /** The user trusts the folder. */
  trust?: boolean;
  /** Go on with this session or conversation. If it is live, the turn goes into it. */
  resume?: string;
  /** Go on with the folder's last conversation. */
  continue?: boolean;
  /** Go on with the folder's conversation of this name, or begin it. */
  name?: string;
  /** Go on although the conversation may be open in an agent that CodeTap did not start. */
  force?: boolean;
  timeoutSeconds?: number;
  /** Cancels the turn. */
  signal?: AbortSignal;
  tools?: readonly HostTool[];
  /** Passed to the agent's CLI as they are. */
  agentArgs?: string[];
  /** The agent's whole environment. Default: this process's. */
  env?: Record<string, string | undefined>;
}

/** Iterate over it once. The last event is the `result`; a failure is thrown. Leaving the loop early cancels the turn. */
export interface Run<Result = RunResult> extends AsyncIterable<RunProgress | ({ type: "result" } & Result)> {
  /** Rejects with a `RunError`. */
  result(): Promise<Result>;
}

export type DataResult<Data> = Omit<RunResult, "data"> & { data: Data };

/** `code` is `not_signed_in`, `untrusted_folder`, `api_error`, `not_found`, `timeout`, `cancelled`, `invalid_output`, or a general one. */
export class RunError extends CodeTapError {
  /** What the turn had done by then, and the ids to go on with. */
  readonly partial: Partial<RunResult>;

  constructor({ code, error, ...partial }: RunFailure) {
    super(code, error);
    this.name = "RunError";
    this.partial = partial;
  }
}

export function startRun<Data>(home: Home, options: RunOptions<Data>): Run<DataResult<Data>>;
export function startRun(home: Home, options: RunOptions): Run {
  const { signal, schema: given, tools = [], cwd = ".", env = launchEnv(), ...rest } = options;
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  // Events are kept for a slow reader, so that the host's tools are served meanwhile.
  const events = new Readable({ objectMode: true, read: () => undefined });

  const carryOut = async (): Promise<RunResult> => {
    const answers = given && new AnswerCheck(given);
    const [described, schema] = await Promise.all([Promise.all(tools.map(describeTool)), answers?.describe()]).catch(
      (error: CodeTapError) => {
        throw new RunError({ code: error.code, error: error.message });
      },
    );
    const body = {
      ...rest,
      cwd: resolve(cwd),
      env: definedEnv(env),
      tools: described,
      schema,
      checksData: answers && true,
    };
    const { type: _, ...end } = await runTurn(home, body, {
      signal: stop.signal,
      onProgress: (event) => events.push(event),
      call: async (name, input, callSignal) => {
        if (name === CHECK_CALL) return answers?.check(input.data);
        const hostTool = tools.find((one) => one.name === name);
        return hostTool && callTool(hostTool, input, callSignal);
      },
    });
    if ("error" in end) throw new RunError(end);
    return answers ? { ...end, data: answers.data } : end;
  };

  if (signal?.aborted) abort();
  signal?.addEventListener("abort", abort);
  const result = carryOut();
  const settled = Promise.allSettled([result]).then(() => {
    signal?.removeEventListener("abort", abort);
    events.push(null);
  });

  return {
    result: () => result,
    async *[Symbol.asyncIterator]() {
      try {
        yield* events;
        yield { type: "result", ...(await result) };
      } finally {
        abort();
        await settled;
      }
    },
  };
}
