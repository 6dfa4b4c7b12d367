import { createHash, createHmac, randomBytes, timingSafeEqual } from "node:crypto";

/** Hex, so that it fits a header, a WebSocket subprotocol and a file name alike. */
export function randomHex(bytes: number): string {
  return randomBytes(bytes).toString("hex");
}

export function newToken(): string {
  return randomHex(32);
}

/** Tokens are random and long, so a plain hash is enough to store them. */
export function sha256(text: string | Buffer): string {
  return createHash("sha256").update(text).digest("hex");
}

export function proofOf(secret: string, nonce: string): string {
  return createHmac("sha256", secret).update(nonce).digest("hex");
}

export function sameSecret(a: string, b: string): boolean {
  return timingSafeEqual(Buffer.from(sha256(a)), Buffer.from(sha256(b)));
}
