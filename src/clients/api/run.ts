import { poll } from "../../platform/async.ts";
import type { Home } from "../../platform/home.ts";
import { CodeTapError, isErrorCode, messageOf } from "../../protocol/errors.ts";
import type { HostFrame, RunBody, RunEnd, RunFrame, RunProgress } from "../../protocol/run.ts";
import type { ToolReply } from "../../protocol/tools.ts";
import { urlOf } from "./call.ts";
import { localApi, localLines } from "./local.ts";
import { ensureDaemon, isRunning } from "./start.ts";

export interface RunHost {
  signal?: AbortSignal;
  onProgress(event: RunProgress): void;
  /** Carries out a call of one of the body's `tools`. It must not reject. */
  call?(name: string, input: Record<string, unknown>, signal: AbortSignal): Promise<ToolReply | undefined>;
}

/** A daemon that somebody is restarting gets this long, before we start one. */
const RESTART_MS = 3000;
const MOST_TRIES = 5;

/** Runs one turn to its end, through restarts of the daemon. It never rejects: a failure is an end too. */
export async function runTurn(home: Home, given: Omit<RunBody, "id" | "rejoin">, host: RunHost): Promise<RunEnd> {
  const turn = new Turn(home, { ...given, id: newRunId() }, host);
  try {
    for (let tries = 1; ; tries++) {
      const end = await turn.follow().catch((error: unknown) => {
        if (tries >= MOST_TRIES || !(error instanceof CodeTapError && error.code === "offline")) throw error;
      });
      if (end) return end;
      if (turn.hasBegun) await poll(() => isRunning(localApi(home)), RESTART_MS, 100);
      await ensureDaemon(home);
    }
  } catch (error) {
    return { type: "error", code: error instanceof CodeTapError ? error.code : "internal", error: messageOf(error) };
  }
}

/** The id need not be secret, and loading Node's crypto would delay every `codetap run`. */
function newRunId(): string {
  const random = (): string => Math.random().toString(36).slice(2);
  return [Date.now().toString(36), process.pid, random(), random()].join("-");
}

class Turn {
  readonly #home: Home;
  readonly #body: RunBody;
  readonly #host: RunHost;
  readonly #calls = new Map<string, AbortController>();
  #rejoin: RunBody["rejoin"];

  constructor(home: Home, body: RunBody, host: RunHost) {
    this.#home = home;
    this.#body = body;
    this.#host = host;
  }

  get hasBegun(): boolean {
    return this.#rejoin !== undefined;
  }

  /** Follows the turn until it ends or the connection is lost. */
  async follow(): Promise<RunEnd> {
    const { signal } = this.#host;
    if (signal?.aborted && !this.hasBegun) throw new CodeTapError("cancelled", "The turn was cancelled.");
    const body: RunBody = { ...this.#body, rejoin: this.#rejoin };
    const lines = await localLines(this.#home, urlOf("POST /api/runs"), JSON.stringify(body));
    // If it fails, the turn has ended or the connection is about to.
    const cancel = (): void =>
      void localApi(this.#home)
        .runs.cancel(this.#body.id)
        .catch(() => undefined);
    if (signal?.aborted) cancel();
    signal?.addEventListener("abort", cancel);
    try {
      for await (const line of lines) {
        const frame = JSON.parse(line) as RunFrame;
        if (frame.type === "result") return frame;
        if (frame.type === "error") return { ...frame, code: isErrorCode(frame.code) ? frame.code : "internal" };
        if (frame.type === "call") void this.#call(frame);
        else if (frame.type === "call_cancelled") this.#calls.get(frame.callId)?.abort();
        else this.#progress(frame);
      }
      throw new CodeTapError("offline", "CodeTap stopped before the turn ended. Start it with `codetap`.");
    } finally {
      signal?.removeEventListener("abort", cancel);
      for (const call of this.#calls.values()) call.abort();
    }
  }

  #progress(event: RunProgress): void {
    if (event.type === "start") this.#rejoin = { sessionId: event.sessionId, seen: 0 };
    if (this.#rejoin) this.#rejoin.seen++;
    this.#host.onProgress(event);
  }

  async #call({ callId, name, input }: Extract<HostFrame, { type: "call" }>): Promise<void> {
    const { runs } = localApi(this.#home);
    const stop = new AbortController();
    this.#calls.set(callId, stop);
    const reply = await this.#host.call?.(name, input, stop.signal);
    this.#calls.delete(callId);
    const answer = (given: ToolReply): Promise<unknown> => runs.answer(this.#body.id, callId, given);
    // The agent must hear something, also of a reply that is too large.
    await answer(reply ?? { text: `There is no tool "${name}".`, isError: true })
      .catch((error: unknown) => answer({ text: `The tool's result was lost. ${messageOf(error)}`, isError: true }))
      .catch(() => undefined);
  }
}
