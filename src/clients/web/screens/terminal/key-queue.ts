import type { KeysBody } from "../../../../protocol/session.ts";

/**
 * Sends presses one at a time, in order. When one fails, those behind it fail too: they were meant for a screen that
 * never came.
 */
export function keyQueue(send: (body: KeysBody) => Promise<unknown>): (body: KeysBody) => Promise<unknown> {
  let last: Promise<unknown> = Promise.resolve();
  return (body) => {
    const sent = last.then(() => send(body));
    last = sent;
    sent.catch(() => {
      if (last === sent) last = Promise.resolve();
    });
    return sent;
  };
}
