import { CodeTapError, messageOf } from "../../../protocol/errors.ts";
import type { SignIn } from "../../../protocol/machine.ts";
import { Api } from "../../api/api.ts";
import { forgetNotifications } from "../device/notifications.ts";
import { navigate } from "../lib/router.ts";
import { storageSlot } from "../lib/storage.ts";
import { createStore } from "../lib/store.ts";
import type { Connection } from "./connection.ts";
import { deviceName } from "./device-name.ts";
import { connectFront } from "./front.ts";
import { httpTransport } from "./transport.ts";

export type Access =
  | { phase: "pairing" }
  | { phase: "signed-out"; notice?: string; code?: string }
  | { phase: "signed-in"; token: string; connection: Connection };

export const access = createStore<Access>({ phase: "pairing" });
export const anonymousApi = new Api(httpTransport());

const savedToken = storageSlot("token");

/** Decides, once per page load, whether this device is paired. */
export async function startAccess(): Promise<void> {
  const code = takePairingCode();
  const token = savedToken.read();
  // A device that is already paired does not use the code, so an old link does no harm.
  if (token && !(code && (await isRefused(token)))) return enter(token);
  if (!code) return access.set({ phase: "signed-out" });
  try {
    await signInWithCode(code);
  } catch (error) {
    const worthRetrying = !isUnauthorized(error);
    access.set({ phase: "signed-out", notice: messageOf(error), code: worthRetrying ? code : undefined });
  }
}

export async function signInWithCode(code: string): Promise<void> {
  accept(await anonymousApi.pair(code, deviceName(navigator.userAgent)));
}

export async function signInWithPassword(password: string): Promise<void> {
  accept(await anonymousApi.login(password, deviceName(navigator.userAgent)));
}

function takePairingCode(): string | undefined {
  if (location.pathname !== "/pair") return undefined;
  const code = location.hash.slice(1);
  navigate("/", { replace: true });
  return code || undefined;
}

function isRefused(token: string): Promise<boolean> {
  return new Api(httpTransport(token)).requests().then(() => false, isUnauthorized);
}

function isUnauthorized(error: unknown): boolean {
  return error instanceof CodeTapError && error.code === "unauthorized";
}

function accept({ token }: SignIn): void {
  savedToken.write(token);
  enter(token);
}

function enter(token: string): void {
  access.set({ phase: "signed-in", token, connection: connectFront(token, () => leave(token)) });
}

function leave(revoked: string): void {
  // Another tab may have paired again since.
  const newer = savedToken.read();
  if (newer && newer !== revoked) return enter(newer);
  savedToken.write(null);
  forgetNotifications();
  access.set({ phase: "signed-out", notice: "This device's access was revoked. Pair it again to continue." });
}
