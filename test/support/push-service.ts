// oxlint-disable vitest/no-standalone-expect -- these run on behalf of the test that is running
import { createDecipheriv, createECDH, createPublicKey, hkdfSync, randomBytes, verify } from "node:crypto";
import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import type { IncomingHttpHeaders } from "node:http";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { afterAll, afterEach, expect } from "vitest";
import { makeCertificate } from "../../src/platform/certificates/authority.ts";
import type { PushMessage, Shown, Subscription } from "../../src/protocol/push.ts";
import { waitFor } from "./wait.ts";

/** One browser's place at the push service. It holds the browser's keys too, and so can read what it is sent. */
export class Mailbox {
  readonly subscription: Subscription;
  readonly messages: PushMessage[] = [];
  /** The statuses to answer the next pushes with, in place of taking them. */
  readonly refusals: number[] = [];
  /** The key that the browser subscribed with, if one did. */
  serverKey: string | undefined;
  /** Whom the newest push named as its sender. */
  contact: unknown;
  onMessage: ((text: string) => Promise<unknown>) | undefined;
  readonly #keys = createECDH("prime256v1");
  readonly #auth = randomBytes(16);

  constructor(endpoint: string) {
    const keys = { p256dh: this.#keys.generateKeys("base64url"), auth: this.#auth.toString("base64url") };
    this.subscription = { endpoint, keys };
  }

  get shown(): Shown[] {
    return this.messages.flatMap((message) => (message.type === "show" ? [message.shown] : []));
  }

  /** The notification whose title and body, on two lines, match. */
  waitFor(text: RegExp): Promise<Shown> {
    return waitFor(`a push like ${text}`, () => this.shown.find(({ title, body }) => text.test(`${title}\n${body}`)));
  }

  take(headers: IncomingHttpHeaders, body: Buffer): number {
    const refusal = this.refusals.shift();
    if (refusal) return refusal;
    expect(body.length).toBeLessThanOrEqual(4096);
    expect(headers).toMatchObject({ "content-encoding": "aes128gcm", ttl: expect.stringMatching(/^\d+$/) });
    this.#checkSender(headers.authorization ?? "");
    const text = this.#decrypt(body);
    this.messages.push(JSON.parse(text) as PushMessage);
    void this.onMessage?.(text).catch(() => undefined);
    return 201;
  }

  /** RFC 8292. */
  #checkSender(authorization: string): void {
    const [, signed = "", signature = "", key = ""] =
      /^vapid t=(\S+)\.([\w-]+), ?k=([\w-]+)$/.exec(authorization) ?? [];
    const point = Buffer.from(key, "base64url");
    const [x, y] = [point.subarray(1, 33), point.subarray(33)].map((half) => half.toString("base64url"));
    const signer = createPublicKey({ format: "jwk", key: { kty: "EC", crv: "P-256", x, y } });
    const bytes = Buffer.from(signature, "base64url");
    expect(verify("sha256", Buffer.from(signed), { key: signer, dsaEncoding: "ieee-p1363" }, bytes)).toBe(true);
    expect(key).toBe(this.serverKey ?? key);
    const claims: unknown = JSON.parse(Buffer.from(signed.split(".")[1] ?? "", "base64url").toString());
    expect(claims).toMatchObject({ aud: new URL(this.subscription.endpoint).origin });
    this.contact = (claims as { sub?: unknown }).sub;
  }

  /** RFC 8291, written out so that the sender's library does not check itself. */
  #decrypt(body: Buffer): string {
    const [salt, sender, record] = [body.subarray(0, 16), body.subarray(21, 86), body.subarray(86)];
    const derive = (secret: Buffer, seed: Buffer, info: Buffer | string, length: number): Buffer =>
      Buffer.from(hkdfSync("sha256", secret, seed, info, length));
    const parties = Buffer.concat([Buffer.from("WebPush: info\0"), this.#keys.getPublicKey(), sender]);
    const secret = derive(this.#keys.computeSecret(sender), this.#auth, parties, 32);
    const key = derive(secret, salt, "Content-Encoding: aes128gcm\0", 16);
    const cipher = createDecipheriv("aes-128-gcm", key, derive(secret, salt, "Content-Encoding: nonce\0", 12));
    cipher.setAuthTag(record.subarray(-16));
    const padded = Buffer.concat([cipher.update(record.subarray(0, -16)), cipher.final()]);
    return padded.subarray(0, padded.lastIndexOf(2)).toString();
  }
}

export type PushService = {
  /** Lets a daemon trust it. */
  env: Record<string, string>;
  mailbox(): Mailbox;
};

/** A push service on loopback, for one test file. A push that is not well made fails the running test. */
export async function sharedPushService(): Promise<PushService> {
  const { cert, key, authority } = await makeCertificate(["127.0.0.1"]);
  const folder = mkdtempSync(join(tmpdir(), "ct-push-"));
  // An unprivileged daemon must read it too.
  chmodSync(folder, 0o755);
  writeFileSync(join(folder, "ca.pem"), authority);
  const mailboxes: Mailbox[] = [];
  const faults: unknown[] = [];
  const server = createServer({ cert, key }, (request, response) => {
    void buffer(request)
      .then((body) => mailboxes[Number(request.url?.slice(1))]?.take(request.headers, body) ?? 404)
      .catch((error: unknown) => (faults.push(error), 400))
      .then((status) => response.writeHead(status).end());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterEach(() => expect(faults.splice(0)).toEqual([]));
  afterAll(() => {
    server.close().closeAllConnections();
    rmSync(folder, { recursive: true });
  });
  return {
    env: { NODE_EXTRA_CA_CERTS: join(folder, "ca.pem") },
    mailbox() {
      const mailbox = new Mailbox(`https://127.0.0.1:${(server.address() as AddressInfo).port}/${mailboxes.length}`);
      mailboxes.push(mailbox);
      return mailbox;
    },
  };
}
