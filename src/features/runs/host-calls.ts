import { randomHex } from "../../platform/secrets.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { HostFrame } from "../../protocol/run.ts";
import type { ToolReply } from "../../protocol/tools.ts";

/** Carries the agent's calls of host tools to the program that started the run, and its replies back. */
export class HostCalls {
  readonly #send: (frame: HostFrame) => void;
  readonly #open = new Map<string, { frame: HostFrame; resolve(reply: ToolReply): void }>();

  constructor(send: (frame: HostFrame) => void) {
    this.#send = send;
  }

  call(name: string, input: Record<string, unknown>, signal: AbortSignal): Promise<ToolReply> {
    const frame: HostFrame = { type: "call", callId: randomHex(8), name, input };
    return new Promise((resolve) => {
      this.#open.set(frame.callId, { frame, resolve });
      signal.addEventListener("abort", () => this.#cancel(frame.callId));
      this.#send(frame);
    });
  }

  /** For a host that has just joined. */
  open(): HostFrame[] {
    return Array.from(this.#open.values(), ({ frame }) => frame);
  }

  answer(callId: string, reply: ToolReply): void {
    const call = this.#open.get(callId);
    if (!call) throw new CodeTapError("already_answered", "The agent no longer waits for that call.");
    this.#open.delete(callId);
    call.resolve(reply);
  }

  close(): void {
    for (const callId of this.#open.keys()) this.#cancel(callId);
  }

  #cancel(callId: string): void {
    if (!this.#open.has(callId)) return;
    this.answer(callId, { text: "The call was cancelled.", isError: true });
    this.#send({ type: "call_cancelled", callId });
  }
}
