import { randomInt } from "node:crypto";
import type { SessionRecord } from "../../core/api.ts";
import { newToken, proofOf, randomHex, sameSecret, sha256 } from "../../platform/secrets.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Device, SignIn } from "../../protocol/machine.ts";
import { oneLine } from "../../protocol/text.ts";
import type { DeviceTable } from "./table.ts";

export type Credential =
  | { kind: "owner" }
  | { kind: "device"; deviceId: string }
  | { kind: "launch"; sessionId: string };

export const PAIRING_MS = 10 * 60_000;
/** Crockford's alphabet has no two characters that look alike. Twelve of them are 60 bits. */
const ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const CODE_LENGTH = 12;
const NAME_CHARS = 60;
const SEEN_EVERY_MS = 60_000;

/** The paired devices, and what is known of the agents' launches and sessions. */
interface Store {
  devices: DeviceTable;
  launches: { sessionOfToken(tokenHash: string): string | undefined };
  sessions: { find(id: string): SessionRecord | undefined };
}

/** Who may call, and how a device comes to be one of them. Tokens and codes are stored only as hashes. */
export class Access {
  readonly #store: Store;
  readonly #ownerToken: string;
  readonly #password: string | undefined;
  readonly #now: () => number;
  readonly #onRevoke = new Set<(deviceId: string) => void>();

  constructor(store: Store, secrets: { ownerToken: string; password?: string }, now: () => number = Date.now) {
    this.#store = store;
    this.#ownerToken = secrets.ownerToken;
    this.#password = secrets.password || undefined;
    this.#now = now;
  }

  get takesPassword(): boolean {
    return this.#password !== undefined;
  }

  identify(token: string): Credential | undefined {
    if (sameSecret(token, this.#ownerToken)) return { kind: "owner" };
    const sessionId = this.#store.launches.sessionOfToken(sha256(token));
    if (sessionId) return { kind: "launch", sessionId };
    const device = this.#store.devices.byToken(sha256(token));
    if (device && this.#now() - device.lastSeen > SEEN_EVERY_MS) this.#store.devices.touch(device.id, this.#now());
    return device && { kind: "device", deviceId: device.id };
  }

  /** A launch speaks for its own session and those that it started. */
  mayReach(credential: Credential, sessionId: string): boolean {
    if (credential.kind !== "launch") return true;
    const session = this.#store.sessions.find(sessionId);
    return session?.id === credential.sessionId || session?.parentId === credential.sessionId;
  }

  createPairingCode(by: Credential): { code: string; expiresAt: number } {
    const code = Array.from({ length: CODE_LENGTH }, () => ALPHABET[randomInt(ALPHABET.length)]).join("");
    const expiresAt = this.#now() + PAIRING_MS;
    this.#store.devices.addPairing(sha256(code), expiresAt, by.kind === "device" ? by.deviceId : undefined);
    return { code: code.replace(/(.{4})(?=.)/g, "$1-"), expiresAt };
  }

  pair(typed: string, name: string | undefined): SignIn {
    if (this.spendPairingCode(typed)) return this.#addDevice(name);
    throw new CodeTapError(
      "unauthorized",
      "That pairing code is wrong, used or expired. Run `codetap pair` for a new one.",
    );
  }

  /** Uses up a code, and says whether it was valid. */
  spendPairingCode(typed: string): boolean {
    const code = typed.toUpperCase().replace(/[\s-]/g, "").replace(/[IL]/g, "1").replaceAll("O", "0");
    return this.#store.devices.takePairing(sha256(code), this.#now());
  }

  login(password: string, name: string | undefined): SignIn {
    if (this.#password === undefined) {
      throw new CodeTapError(
        "unauthorized",
        "Sign-in by password is off. Run `codetap pair`, or set CODETAP_PASSWORD.",
      );
    }
    if (!sameSecret(password, this.#password))
      throw new CodeTapError("unauthorized", "That password is wrong. Try again.");
    return this.#addDevice(name);
  }

  /** Lets a device tell this daemon from whatever else may answer at its address, before it sends its token. */
  prove(deviceId: string, nonce: string): string {
    const tokenHash = this.#store.devices.tokenHash(deviceId);
    return tokenHash === undefined ? "" : proofOf(tokenHash, nonce);
  }

  devices(): Device[] {
    return this.#store.devices.all();
  }

  rename(deviceId: string, given: string): void {
    const name = oneLine(given, NAME_CHARS).toWellFormed();
    if (!name) throw new CodeTapError("bad_request", "A device's name must not be empty.");
    if (!this.#store.devices.rename(deviceId, name)) throw noSuchDevice(deviceId);
  }

  revoke(deviceId: string): void {
    if (!this.#store.devices.remove(deviceId)) throw noSuchDevice(deviceId);
    for (const listener of this.#onRevoke) listener(deviceId);
  }

  onRevoke(listener: (deviceId: string) => void): () => void {
    this.#onRevoke.add(listener);
    return () => this.#onRevoke.delete(listener);
  }

  #addDevice(name: string | undefined): SignIn {
    const token = newToken();
    const device = {
      id: randomHex(4),
      name: oneLine(name ?? "", NAME_CHARS) || "Unnamed device",
      pairedAt: this.#now(),
      lastSeen: this.#now(),
    };
    this.#store.devices.add(device, sha256(token));
    return { token, deviceId: device.id };
  }
}

function noSuchDevice(id: string): CodeTapError {
  return new CodeTapError("not_found", `There is no device "${id}". \`codetap devices\` lists them.`);
}
