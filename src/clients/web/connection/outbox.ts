import { messageOf } from "../../../protocol/errors.ts";
import type { Api } from "../../api/api.ts";
import type { Link, LinkView } from "../../api/link.ts";
import { isUnanswered } from "../lib/failures.ts";
import { randomId } from "../lib/id.ts";
import { readList, writeList } from "../lib/storage.ts";
import type { Slot } from "../lib/storage.ts";
import { createStore } from "../lib/store.ts";
import type { LocalUpload, Uploader } from "./uploader.ts";

/** A message the daemon is not known to have. */
export interface LocalMessage {
  id: string;
  sessionId: string;
  text: string;
  uploads?: LocalUpload[];
  sendAt?: number;
  /** `posted` may have arrived, so it can no longer be changed or taken back here. */
  state: "waiting" | "posted" | "refused";
  reason?: string;
}

type Files = Pick<Uploader, "deliver" | "release">;

/** The pauses between tries of a message while the link is online. After the last one, it shows as not sent. */
const RETRY_MS = [2000, 4000, 8000, 16_000];
const GIVEN_UP =
  "CodeTap is online, but this message does not reach it. A proxy may be refusing the message or its files.";

/** Keeps messages on the phone until the daemon has them, and posts each session's in order, always under the same id. */
export class Outbox {
  readonly messages = createStore<readonly LocalMessage[]>([]);
  readonly #api: Pick<Api, "send">;
  readonly #link: Pick<Link, "view" | "subscribe">;
  readonly #slot: Slot;
  readonly #files: Files;
  readonly #unsubscribe: () => void;
  #lastView: LinkView;
  /** For each session, the message that is being posted. The results of earlier posts are ignored. */
  readonly #posting = new Map<string, LocalMessage>();
  /** Both are keyed by the message's id. */
  readonly #pauses = new Map<string, ReturnType<typeof setTimeout>>();
  readonly #failures = new Map<string, number>();

  constructor(api: Pick<Api, "send">, link: Pick<Link, "view" | "subscribe">, slot: Slot, files: Files) {
    this.#api = api;
    this.#link = link;
    this.#slot = slot;
    this.#files = files;
    this.#lastView = link.view;
    this.#unsubscribe = link.subscribe(() => this.#follow());
    this.refresh();
  }

  add(sessionId: string, text: string, uploads: LocalUpload[] = [], sendAt?: number): void {
    const carried = uploads.length > 0 && { uploads };
    this.#write([...this.#read(), { id: randomId(), sessionId, text, sendAt, ...carried, state: "waiting" }]);
    this.#flush();
  }

  /** Sends a waiting or refused message with this text, and any new time. False if it has left in the meantime. */
  resend(id: string, text: string, sendAt = this.#find(id)?.sendAt): boolean {
    if (!this.#read().some((message) => message.id === id && message.state !== "posted")) return false;
    this.#patch(id, { text, sendAt, state: "waiting", reason: undefined });
    this.#flush();
    return true;
  }

  remove(id: string): void {
    const uploads = this.#find(id)?.uploads ?? [];
    this.#write(this.#read().filter((message) => message.id !== id));
    for (const upload of uploads) this.#files.release(upload);
    this.#failures.delete(id);
  }

  /** Takes in what another tab wrote. */
  refresh(): void {
    this.messages.set(this.#read());
    this.#flush();
  }

  close(): void {
    this.#unsubscribe();
    this.#startOver();
  }

  #startOver(): void {
    for (const pause of this.#pauses.values()) clearTimeout(pause);
    for (const map of [this.#posting, this.#pauses, this.#failures]) map.clear();
  }

  #follow(): void {
    const before = this.#lastView;
    const view = (this.#lastView = this.#link.view);
    if (view.messages === before.messages && view.status === before.status) return;
    // A post made before the link dropped may hang until it times out; repeating it is harmless.
    if (view.status !== "online") this.#startOver();
    for (const { id, sessionId } of this.messages.get()) {
      if (!view.messages.some((known) => known.id === id)) continue;
      if (this.#posting.get(sessionId)?.id === id) this.#posting.delete(sessionId);
      this.remove(id);
    }
    this.#flush();
  }

  #flush(): void {
    if (this.#link.view.status !== "online") return;
    const messages = this.#read().filter(({ state }) => state !== "refused");
    for (const sessionId of new Set(messages.map((message) => message.sessionId))) {
      const next = messages.find((message) => message.sessionId === sessionId);
      if (next && !this.#posting.has(sessionId) && !this.#pauses.has(next.id)) void this.#post(next);
    }
  }

  async #post(message: LocalMessage): Promise<void> {
    const { id, sessionId, uploads } = message;
    this.#posting.set(sessionId, message);
    let answered = true;
    try {
      if (message.state === "waiting") for (const upload of uploads ?? []) await this.#files.deliver(upload);
      // While its files went up, it could still be edited or cancelled.
      const { text, sendAt } = this.#find(id) ?? {};
      if (text !== undefined && this.#posting.get(sessionId) === message) {
        this.#patch(id, { state: "posted" });
        await this.#api.send(sessionId, { id, text, sendAt, uploads: uploads?.map((upload) => upload.id) });
        this.remove(id);
      }
    } catch (error) {
      answered = !isUnanswered(error);
      if (answered) this.#patch(id, { state: "refused", reason: messageOf(error) });
    }
    if (this.#posting.get(sessionId) !== message) return;
    this.#posting.delete(sessionId);
    if (answered) this.#failures.delete(id);
    else this.#failed(id);
    this.#flush();
  }

  #failed(id: string): void {
    const failures = this.#failures.get(id) ?? 0;
    const pause = RETRY_MS[failures];
    if (pause === undefined) {
      this.#failures.delete(id);
      this.#patch(id, { state: "refused", reason: GIVEN_UP });
      return;
    }
    const resume = (): void => {
      this.#pauses.delete(id);
      this.#flush();
    };
    this.#failures.set(id, failures + 1);
    this.#pauses.set(id, setTimeout(resume, pause));
  }

  #find(id: string): LocalMessage | undefined {
    return this.#read().find((message) => message.id === id);
  }

  #patch(id: string, patch: Partial<LocalMessage>): void {
    this.#write(this.#read().map((message) => (message.id === id ? { ...message, ...patch } : message)));
  }

  /** Always reads from storage, because other tabs write there too. */
  #read(): LocalMessage[] {
    return readList(this.#slot, ["id", "sessionId", "text", "state"]);
  }

  #write(messages: LocalMessage[]): void {
    writeList(this.#slot, messages);
    this.messages.set(messages);
  }
}
