// What the app-server says about a thread, as far as we read it.
import { z } from "zod";
import { maybe, maybeBoolean, maybeString } from "../conversation/lenient.ts";
import { ThreadSettings } from "./settings.ts";
import { ThreadInfo } from "./threads.ts";

const Status = z.object({ type: z.string() });
const Turn = z.object({ id: z.string(), status: z.string(), items: z.array(z.unknown()).catch([]) });

export const Joined = ThreadSettings.extend({
  thread: z.object({ path: z.string().nullish(), name: z.string().nullish(), status: Status }),
  initialTurnsPage: z.object({ data: z.array(Turn) }).nullish(),
});

/** The fields that we read from any event. One of a new shape costs only itself. */
export const Params = z.object({
  threadId: maybeString,
  turnId: maybeString,
  requestId: maybe(z.union([z.number(), z.string()])),
  itemId: maybeString,
  delta: maybeString,
  status: maybe(Status),
  turn: maybe(Turn),
  item: maybe(z.looseObject({ type: z.string() })),
  threadName: maybeString,
  threadSettings: maybe(ThreadSettings),
  error: maybe(z.object({ message: z.string() })),
  willRetry: maybeBoolean,
});
export type Params = z.infer<typeof Params>;

export const Relative = z.object({ thread: ThreadInfo });

export const Running = z.object({
  data: z.array(z.object({ itemId: z.string(), processId: maybeString, command: maybeString })),
});
export type Running = z.infer<typeof Running>;
