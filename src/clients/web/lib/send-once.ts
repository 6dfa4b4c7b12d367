import { isUnanswered } from "./failures.ts";
import { randomId } from "./id.ts";
import type { Slot } from "./storage.ts";

/**
 * Sends a start at most once. A start that got no reply may have happened, so a retry uses the same id, even after a
 * reload.
 */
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
    if (!isUnanswered(error)) unanswered.write(null);
    throw error;
  }
}
