// The package has no types. This is the part that we use.
declare module "web-push" {
  export class WebPushError extends Error {
    statusCode: number;
    body: string;
  }

  export function sendNotification(
    subscription: { endpoint: string; keys: { p256dh: string; auth: string } },
    payload: string,
    options: {
      vapidDetails: { subject: string; publicKey: string; privateKey: string };
      TTL: number;
      urgency: "normal" | "high";
      topic: string;
      timeout: number;
    },
  ): Promise<unknown>;
}
