import { newToken, sha256 } from "../../platform/secrets.ts";

const LINK_MS = 60_000;

/** The device that asked for a preview, or the owner. */
export type Holder = string;

/** Who may see one preview: a link that works once is exchanged for a cookie. Only hashes are kept, and only in memory. */
export class Passes {
  readonly #links = new Map<string, { holder: Holder; path: string; until: number }>();
  readonly #cookies = new Map<string, Holder>();

  newLink(holder: Holder, path: string): string {
    for (const [hash, { until }] of this.#links) if (until < Date.now()) this.#links.delete(hash);
    const ticket = newToken();
    this.#links.set(sha256(ticket), { holder, path, until: Date.now() + LINK_MS });
    return ticket;
  }

  /** A browser keeps the pass that it has `shown`, and with it what it has cached. */
  spend(ticket: string, shown: string[]): { cookie: string; path: string } | undefined {
    const link = this.#links.get(sha256(ticket));
    this.#links.delete(sha256(ticket));
    if (!link || link.until < Date.now()) return undefined;
    const cookie = shown.find((one) => this.holderOf(one) === link.holder) ?? newToken();
    this.#cookies.set(sha256(cookie), link.holder);
    return { cookie, path: link.path };
  }

  holderOf(cookie: string): Holder | undefined {
    return this.#cookies.get(sha256(cookie));
  }

  revoke(holder: Holder): void {
    for (const [hash, link] of this.#links) if (link.holder === holder) this.#links.delete(hash);
    for (const [hash, one] of this.#cookies) if (one === holder) this.#cookies.delete(hash);
  }
}
