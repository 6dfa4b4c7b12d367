import type { OpenCall } from "../conversation/format.ts";
import type { Transcript } from "../conversation/transcript.ts";
import { callResult, describeCall, hasNeverRun } from "./reader-calls.ts";

/** The tools whose every run gets a display item under the id of the call. */
const DIRECT_TOOLS = new Set(["exec_command", "shell_command", "shell", "apply_patch"]);

/** In a paginated rollout, a call that Codex itself refuses gets no display item. Only its output tells of it. */
export class Refusals {
  readonly #transcript: Transcript;
  readonly #calls = new Map<string, { call: OpenCall; offset: number }>();

  constructor(transcript: Transcript) {
    this.#transcript = transcript;
  }

  called(call: OpenCall): void {
    this.#calls.set(call.id, { call, offset: this.#transcript.offset });
  }

  answered(id: string, content: unknown): void {
    const transcript = this.#transcript;
    const known = this.#calls.get(id);
    this.#calls.delete(id);
    if (!hasNeverRun(content)) return;
    if (!known) return transcript.needEarlier();
    const { call, offset } = known;
    const { status, output } = callResult(content);
    const isRefused =
      call.name === "exec"
        ? status === "failed" && !this.#showsFailureSince(offset)
        : DIRECT_TOOLS.has(call.name) && (status === "failed" || status === "done");
    if (!isRefused) return;
    transcript.startCall(call, describeCall(call.name, call.input));
    transcript.finishCall(id, { status: "failed", output: output?.replace(/^Script error:\n/, "") });
  }

  /** The items of a script have ids of their own. */
  #showsFailureSince(offset: number): boolean {
    const { entries } = this.#transcript;
    return entries
      .slice(entries.findLastIndex((entry) => entry.offset < offset) + 1)
      .some(({ item }) => item.kind === "tool" && item.status !== "done");
  }
}
