// What the app-server says about a thread, as far as we read it.
import { z } from "zod";
import { maybe, maybeBoolean, maybeString } from "../conversation/lenient.ts";
import { ThreadSettings } from "./settings.ts";
import { Status, ThreadInfo, Turn } from "./threads.ts";

/** The fields that we read from any event. A field of a new shape is ignored, and the rest is still read. */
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
