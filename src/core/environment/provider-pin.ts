// A pin notes which provider and account a conversation went to, without storing a secret.
import type { Adapter } from "../../agents/adapter.ts";
import type { Env } from "../../platform/home.ts";
import { sha256 } from "../../platform/secrets.ts";
import type { PinnedVariable, ProviderPin } from "../store/session-record.ts";

/** One variable that is no longer as it was pinned. A side that is missing was not set. */
export interface Difference {
  name: string;
  before?: PinnedVariable;
  now?: PinnedVariable;
}

const PLAIN_SETTING = /_USE_[A-Z]+$|_(REGION|LOCATION|PROJECT|PROJECT_ID|PROFILE)$/;
/** No user name, query or path that could be a token. */
const PLAIN_URL = /^https?:\/\/[\w.:[\]-]+(\/([a-z]{1,12}|v\d\w{0,6}))*\/?$/;

export async function pinOf(adapter: Adapter, env: Env): Promise<ProviderPin["variables"]> {
  const pattern = await adapter.variables?.provider(env);
  const chosen = Object.entries(env).filter(([name, value]) => value && pattern?.test(name));
  return Object.fromEntries(chosen.map(([name, value]) => [name, pinned(name, value)]));
}

export async function differences(adapter: Adapter, pin: ProviderPin, env: Env): Promise<Difference[]> {
  const names = new Set([...Object.keys(pin.variables), ...Object.keys(await pinOf(adapter, env))]);
  return [...names]
    .toSorted()
    .map((name) => ({ name, before: pin.variables[name], now: env[name] ? pinned(name, env[name]) : undefined }))
    .filter(({ before, now }) => before?.digest !== now?.digest);
}

export function describeDifference({ name, before, now }: Difference): string {
  const was = before ? (before.value ?? "set") : "not set";
  const is = now ? (now.value ?? (before ? "different" : "set")) : "not set";
  return `${name} was ${was}, and is now ${is}.`;
}

function pinned(name: string, value: string): PinnedVariable {
  const isPlain = PLAIN_SETTING.test(name) || (name.endsWith("_URL") && PLAIN_URL.test(value));
  // The digest is long enough to tell two values apart, and too short to identify a secret.
  return { digest: sha256(`${name}=${value}`).slice(0, 12), ...(isPlain && { value }) };
}
