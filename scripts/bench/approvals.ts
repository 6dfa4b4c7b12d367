import fs from "node:fs";
import type { WebSocket } from "ws";
import { readText } from "../../src/platform/files.ts";
import type { ServerFrame } from "../../src/protocol/events.ts";
import { waitFor } from "../../test/support/world.ts";
import { now } from "./measure.ts";

export function nextRequest(events: WebSocket): Promise<{ id: string; at: number }> {
  return new Promise((resolve) => {
    events.removeAllListeners("message").on("message", (data: Buffer) => {
      const frame = JSON.parse(data.toString()) as ServerFrame;
      if (frame.type === "request.opened" && frame.request.kind === "approval")
        resolve({ id: frame.request.id, at: now() });
    });
  });
}

/** Takes the file that `date` wrote. */
export async function timeIn(path: string): Promise<number> {
  const nanoseconds = await waitFor(path, () => readText(path));
  fs.rmSync(path);
  return Number(nanoseconds) / 1e6;
}
