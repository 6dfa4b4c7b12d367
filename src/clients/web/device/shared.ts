// Code that both the page and the service worker use.
import type { Shown, Subscription } from "../../../protocol/push.ts";

const CACHE = "device";
const TOKEN = "/token";
const TARGET = "/target";
/** A stored target that is older than this is ignored, since the user has opened the app for another reason. */
const TARGET_MS = 60_000;

/** The app's page is stored under this key for as long as the daemon is believed to have the same one. */
export const CURRENT_PAGE = "/current-page";

/** Makes the worker ask the daemon for the page at the next opening. */
export async function forgetCurrentPage(): Promise<void> {
  for (const name of await caches.keys()) await (await caches.open(name)).delete(CURRENT_PAGE, { ignoreVary: true });
}

/** A service worker cannot read localStorage, and it needs the token to answer from a notification. */
export async function shareToken(token: string | null): Promise<void> {
  const cache = await caches.open(CACHE);
  await (token === null ? cache.delete(TOKEN) : cache.put(TOKEN, new Response(token)));
}

export async function readSharedToken(): Promise<string | undefined> {
  return (await caches.match(TOKEN, { cacheName: CACHE }))?.text();
}

/** iOS brings the app forward at a tap on a notification, but may neither open its address nor deliver a message. */
export async function leaveTarget(path: string): Promise<void> {
  await (await caches.open(CACHE)).put(TARGET, new Response(JSON.stringify({ path, at: Date.now() })));
}

/** The screen of the notification that was just tapped. Only one caller gets it. */
export async function takeTarget(): Promise<string | undefined> {
  const cache = await caches.open(CACHE);
  const target = (await (await cache.match(TARGET))?.json()) as { path: string; at: number } | undefined;
  return target && (await cache.delete(TARGET)) && Date.now() - target.at < TARGET_MS ? target.path : undefined;
}

export async function subscribe({ pushManager }: ServiceWorkerRegistration, publicKey: string): Promise<Subscription> {
  // The browser would hand back one that has expired, and refuses a new key while it holds an old one.
  await (await pushManager.getSubscription())?.unsubscribe();
  const bytes = atob(publicKey.replaceAll("-", "+").replaceAll("_", "/"));
  const applicationServerKey = Uint8Array.from(bytes, (byte) => byte.charCodeAt(0));
  return (await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey })).toJSON() as Subscription;
}

export async function closeNotifications(
  registration: ServiceWorkerRegistration,
  isStale: (shown: Shown) => boolean,
): Promise<void> {
  for (const notification of await registration.getNotifications()) {
    const shown = notification.data as Shown | null;
    // A notification with no data is the browser's own, about a push that showed nothing.
    if (!shown || isStale(shown)) notification.close();
  }
}

export async function setBadge(count: number): Promise<void> {
  if ("setAppBadge" in navigator) await navigator.setAppBadge(count).catch(() => undefined);
}
