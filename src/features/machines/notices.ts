import { z } from "zod";
import { oneLine } from "../../protocol/text.ts";
import { tagOn } from "../notify/notices.ts";
import type { Notice, Notifier } from "../notify/notifier.ts";
import type { StoredMachine } from "./table.ts";

const Short = z.string().max(200);
const Long = z.string().max(1500);
const Sent = z.object({
  kind: z.enum(["request", "finished", "failure"]),
  tag: Long,
  title: z.string().max(300),
  body: z.string().max(700),
  summary: Short,
  path: Long.startsWith("/"),
  sessionId: Short.optional(),
  requestId: Short.optional(),
  options: z
    .array(z.object({ id: Short, label: Short }))
    .max(2)
    .optional(),
});
/** A notice that we cannot read is dropped, and the others stay. */
const Notices = z
  .array(z.unknown())
  .transform((list) => list.slice(0, 200).flatMap((notice) => Sent.safeParse(notice).data ?? []));

export const Feed = z.object({
  cursor: z.string().regex(/^\w{1,32}\.\d{1,15}$/),
  news: Notices,
  standing: Notices,
  complete: z.boolean(),
  badge: z.int().min(0),
});

/** Passes one machine's notices to this daemon's devices. While it is offline they stand: it may still be waiting. */
export class NoticeRelay {
  badge = 0;
  readonly #machine: StoredMachine;
  readonly #notifier: Notifier;
  /** For each raised tag, the run of its daemon that named it last. */
  readonly #raised = new Map<string, string | undefined>();

  constructor(machine: StoredMachine, notifier: Notifier) {
    this.#machine = machine;
    this.#notifier = notifier;
  }

  take({ cursor, news, standing, complete, badge }: z.infer<typeof Feed>): void {
    const [run] = cursor.split(".");
    const notices = standing.map((notice) => this.#adopt(notice));
    this.badge = badge;
    for (const [tag, namedBy] of this.#raised) {
      if ((complete || namedBy === run) && !notices.some((notice) => notice.tag === tag)) this.#withdraw(tag);
    }
    for (const notice of notices) {
      this.#raised.set(notice.tag, run);
      this.#notifier.raise(notice);
    }
    for (const notice of news) this.#notifier.tell(this.#adopt(notice));
  }

  withdrawAll(): void {
    this.badge = 0;
    for (const tag of this.#raised.keys()) this.#withdraw(tag);
  }

  #withdraw(tag: string): void {
    this.#raised.delete(tag);
    this.#notifier.withdraw(tag);
  }

  /** Whatever it says, a tap leads to that machine's screens and a button answers there. */
  #adopt(notice: z.infer<typeof Sent>): Notice {
    const { id, name } = this.#machine;
    const { pathname, search } = URL.parse(`http://machine${notice.path}`) ?? { pathname: "/", search: "" };
    return {
      ...notice,
      machine: id,
      tag: tagOn(id, notice.tag),
      title: `${name} · ${oneLine(notice.title, 130)}`,
      path: `/m/${id}${pathname}${search}`,
    };
  }
}
