import { z } from "zod";

export const PushChoices = z.object({
  request: z.boolean().describe("Something waits for an answer"),
  finished: z.boolean().describe("A turn has ended"),
  failure: z.boolean().describe("An error, a crash, or a message that did not arrive"),
  details: z.boolean().describe("Show commands and replies, and with them Deny"),
  allow: z.boolean().describe("With the details, show Allow too. A locked phone may let anyone press it"),
});
export type PushChoices = z.infer<typeof PushChoices>;

const key = (bytes: number): z.ZodString => {
  const pattern = new RegExp(`^[\\w-]{${Math.ceil((bytes * 4) / 3)}}={0,2}$`);
  return z.string().regex(pattern, `must be ${bytes} bytes in base64url`);
};

/** What a browser's `PushSubscription.toJSON()` gives. */
export const Subscription = z.object({
  endpoint: z.url({ protocol: /^https$/, error: "must be an https URL" }).max(4000),
  keys: z.object({ p256dh: key(65), auth: key(16) }),
});
export type Subscription = z.infer<typeof Subscription>;

export const PushBody = z.object({ subscription: Subscription.optional(), choices: PushChoices.partial().optional() });
export type PushBody = z.infer<typeof PushBody>;

export const PushStatus = z.object({
  publicKey: z.string().describe("The `applicationServerKey` to subscribe with"),
  on: z.boolean(),
  endpoint: z.string().optional().describe("Missing while `on` if the subscription has expired"),
  choices: PushChoices,
  problem: z.string().optional().describe("Why the last push did not go"),
});
export type PushStatus = z.infer<typeof PushStatus>;

/** One notification. A newer one with the same tag replaces it. */
export interface Shown {
  tag: string;
  title: string;
  body: string;
  /** The screen that a tap opens. */
  path: string;
  /** The joined machine that it comes from. */
  machine?: string;
  sessionId?: string;
  /** It is out of date once this request is closed. */
  requestId?: string;
  /** Options of that request, offered as buttons. */
  options?: { id: string; label: string }[];
}

/** What the service worker is sent. `badge` counts the open requests. */
export type PushMessage = ({ type: "show"; shown: Shown } | { type: "clear"; tag: string }) & { badge: number };
