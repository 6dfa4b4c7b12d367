import { writeExchange } from "./exchange.ts";

export interface FaultEvent {
  type: string;
  properties: {
    sessionID?: string;
    error?: { name: string; data?: { message?: string } };
    info?: { role?: string; time?: { completed?: number } };
  };
}

/** One fault can be told twice within this time, first in plain words. */
export const SAME_FAULT_MS = 1000;

/** Runs in the server's plugin, and keeps the exchange's `fault` up with the events. */
export function faultKeeper(folder: string): (event: FaultEvent) => void {
  let kept: { sessionId: string; at: number } | undefined;
  return ({ type, properties: { sessionID: sessionId, error, info } }) => {
    const earlier = kept?.sessionId === sessionId ? kept : undefined;
    if (type === "session.error" && error?.name === "UnknownError" && sessionId) {
      if (earlier && Date.now() - earlier.at < SAME_FAULT_MS) return;
      kept = { sessionId, at: Date.now() };
      writeExchange(folder, "fault", { ...kept, text: error.data?.message ?? "" });
    } else if (earlier && type === "message.updated" && info?.role === "assistant" && info.time?.completed) {
      // That reply holds the fault, or belongs to a later turn.
      kept = undefined;
      writeExchange(folder, "fault", null);
    }
  };
}
