// oxlint-disable-next-line typescript/triple-slash-reference -- an ambient module cannot be imported
/// <reference path="./web-push.d.ts" />
import { createECDH } from "node:crypto";
import { sha256 } from "../../platform/secrets.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { PushMessage, Subscription } from "../../protocol/push.ts";
import { oneLine } from "../../protocol/text.ts";
import type { PushKeys } from "./table.ts";

/** `again`: it may work later. `expired`: the subscription will never work again. */
export type Outcome = { state: "sent" } | { state: "again" | "expired" | "refused"; problem: string };
export type Post = (to: Subscription, message: PushMessage, keys: PushKeys) => Promise<Outcome>;

const NOBODY = "mailto:codetap@example.com";
const KEEP_SECONDS = 24 * 3600;
const TIMEOUT_MS = 10_000;

export function createPushKeys(): PushKeys {
  const pair = createECDH("prime256v1");
  const publicKey = pair.generateKeys("base64url");
  // Node leaves out a private key's leading zeros.
  const privateKey = Buffer.from(pair.getPrivateKey("hex").padStart(64, "0"), "hex").toString("base64url");
  return { publicKey, privateKey };
}

/** Safari ends a subscription whose pushes show nothing. */
export function takesSilentPush({ endpoint }: Subscription): boolean {
  return !new URL(endpoint).hostname.endsWith(".push.apple.com");
}

/** Push services want a contact. Apple's takes an https address, but none at localhost or .local, and may refuse example.com. */
function contactFor(appUrl: string): string {
  const { protocol, hostname, origin } = new URL(appUrl);
  return protocol === "https:" && !/(^|\.)(localhost|local|invalid)$/.test(hostname) ? origin : NOBODY;
}

/** Encrypts one message for one browser, and hands it to that browser's push service. */
export async function post(to: Subscription, message: PushMessage, keys: PushKeys, appUrl: string): Promise<Outcome> {
  const { sendNotification, WebPushError } = await import("web-push");
  const service = new URL(to.endpoint).host;
  try {
    await sendNotification(to, JSON.stringify(message), {
      vapidDetails: { subject: contactFor(appUrl), ...keys },
      TTL: KEEP_SECONDS,
      urgency: message.type === "show" ? "high" : "normal",
      // A phone that was off gets only the newest message of each topic.
      topic: sha256(message.type === "show" ? message.shown.tag : message.tag).slice(0, 32),
      timeout: TIMEOUT_MS,
    });
    return { state: "sent" };
  } catch (error) {
    if (!(error instanceof WebPushError)) {
      const problem = `${service} cannot be reached (${messageOf(error)}). Check that the computer is online.`;
      return { state: "again", problem };
    }
    const status = error.statusCode;
    const said = `${service} answered ${oneLine(`${status} ${error.body}`, 120)}`;
    if (status === 429 || status >= 500) return { state: "again", problem: `${said}. Try again later.` };
    const state = status === 404 || status === 410 ? "expired" : "refused";
    return { state, problem: `${said}. Turn notifications off and on again.` };
  }
}
