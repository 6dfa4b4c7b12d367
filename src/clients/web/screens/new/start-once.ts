import { CodeTapError } from "../../../../protocol/errors.ts";
import { randomId } from "../../lib/id.ts";
import type { Slot } from "../../lib/storage.ts";

/** A start that got no reply may have happened. Repeated, also after a reload, it keeps its id and finds what it started. */
export async function sendOnce<Body extends { id?: string }, Reply>(
  send: (body: Body) => Promise<Reply>,
  body: Body,
  unanswered: Slot,
): Promise<Reply> {
  const wish = JSON.stringify(body, (key, value: unknown) => (key === "base64" ? String(value).length : value));
  const [earlierId, earlierWish] = unanswered.read()?.split("\n") ?? [];
  const id = earlierId && earlierWish === wish ? earlierId : randomId();
  unanswered.write(`${id}\n${wish}`);
  try {
    const started = await send({ ...body, id });
    unanswered.write(null);
    return started;
  } catch (error) {
    if (!(error instanceof CodeTapError && error.code === "offline")) unanswered.write(null);
    throw error;
  }
}
