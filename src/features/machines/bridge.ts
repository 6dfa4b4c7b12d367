import type { WebSocket } from "ws";
import { z } from "zod";
import { parseJson } from "../../platform/files.ts";
import { CLOSE_OFFLINE } from "../../protocol/events.ts";
import { Message } from "../../protocol/message.ts";
import { OpenRequest } from "../../protocol/request.ts";
import { Session } from "../../protocol/session.ts";
import { Task } from "../../protocol/task.ts";

const Frame = z.looseObject({ type: z.string() });
/**
 * The changes that a phone shows beside those of other machines. `one` is the key in a change, and `all` that in a
 * snapshot.
 */
const MINGLED = [
  { type: "session", one: "session", all: "sessions", schema: Session },
  { type: "request.opened", one: "request", all: "requests", schema: OpenRequest },
  { type: "message", one: "message", all: "messages", schema: Message },
  { type: "task", one: "task", all: "tasks", schema: Task },
];

/**
 * Joins a client's WebSocket to one of another machine. The proxy plugin would also pass on the close code, with which
 * that machine could sign the phone out, and would buffer for a slow phone without bound.
 */
export function bridge(client: WebSocket, machine: WebSocket, backlogBytes: number): void {
  const pass = (to: WebSocket, text: string | undefined): void => {
    if (to.bufferedAmount > backlogBytes) to.terminate();
    if (text !== undefined && to.readyState === to.OPEN) to.send(text);
  };
  client.pause();
  // A revoked client need not answer the close, and is not heard meanwhile.
  client.on("message", (data: Buffer) => client.readyState === client.OPEN && pass(machine, data.toString()));
  client.on("close", () => machine.terminate());
  machine.on("open", () => client.resume()).on("error", () => undefined);
  machine.on("message", (data: Buffer) => pass(client, screenFrame(data.toString())));
  machine.on("close", () => {
    client.resume();
    client.close(CLOSE_OFFLINE, "offline");
  });
}

/** Leaves out what is malformed, and keeps the numbering. What we have never heard of passes as it is. */
export function screenFrame(text: string): string | undefined {
  const frame = Frame.safeParse(parseJson(text)).data;
  if (!frame) return undefined;
  if (frame.type === "snapshot") {
    for (const { all, schema } of MINGLED) frame[all] = [frame[all]].flat().filter((value) => fits(schema, value));
    return JSON.stringify(frame);
  }
  const known = MINGLED.find(({ type }) => type === frame.type);
  return !known || fits(known.schema, frame[known.one]) ? text : JSON.stringify({ type: "heartbeat", seq: frame.seq });
}

/** A newer machine's enums may have grown. */
function fits(schema: z.ZodType, value: unknown): boolean {
  const issues = schema.safeParse(value, { reportInput: true }).error?.issues ?? [];
  return issues.every(({ code, input }) => code === "invalid_value" && typeof input === "string");
}
