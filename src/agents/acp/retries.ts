import { oneLine } from "../../protocol/text.ts";
import type { Launch } from "../adapter.ts";
import { readableError } from "../conversation/content.ts";
import { LineReader } from "../conversation/lines.ts";
import { Source } from "../conversation/source.ts";
import type { Profile } from "./profile.ts";

const TAIL_BYTES = 16 * 1024;

/** Why the newest model call failed, if it did after `since`, for an agent that tells only its own file. */
export function failedCallSince(
  since: number,
  { failedCalls }: Profile,
  launch: Launch,
  sessionId: string,
): string | undefined {
  let source: Source | undefined;
  try {
    source = failedCalls && Source.open(failedCalls.path(launch, sessionId));
    const lines = source ? [...new LineReader(Math.max(0, source.size - TAIL_BYTES)).read(source, source.size)] : [];
    const last = lines.flatMap((line) => (line && failedCalls?.in(line.record)) ?? []).at(-1);
    return last && last.at >= since ? oneLine(readableError(last.error), 200) : undefined;
  } catch {
    // The session then only looks busy, which is no reason to disturb it.
    return undefined;
  } finally {
    source?.close();
  }
}
