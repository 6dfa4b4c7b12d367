import type { Api } from "../../api/api.ts";
import type { Link } from "../../api/link.ts";
import { navigate } from "../lib/router.ts";
import { joined, waitingElsewhere } from "../machines/joined.ts";
import { closeNotifications, setBadge, shareToken, subscribe, takeTarget } from "./shared.ts";

const LOOK_AFTER_MS = [0, 500, 2000];

/** Undefined on an insecure origin, and where the browser refuses a service worker. */
export const worker: Promise<ServiceWorkerRegistration | undefined> = register().catch(() => undefined);

export function mayNotify(): boolean {
  return "Notification" in window && Notification.permission === "granted";
}

/** Keeps this device's subscription, notifications and badge true. */
export function followNotifications(token: string, api: Api, link: Link, signal: AbortSignal): void {
  let last = "";
  const tidy = (): void => {
    const links = [link, ...joined.get().map(({ connection }) => connection.link)];
    const open = links.map(({ view }) => [view.status, view.requests.map(({ id }) => id)]);
    const now = JSON.stringify([link.visible, document.hidden, open]);
    if (now === last) return;
    last = now;
    if (link.view.status !== "online") return;
    withWorker(async (registration) => {
      await setBadge(link.view.requests.length + waitingElsewhere());
      if (!mayNotify()) return;
      await closeNotifications(registration, ({ machine, requestId, sessionId }) => {
        if (!requestId) return sessionId === link.visible;
        const view = (machine ? joined.get().find(({ id }) => id === machine)?.connection.link : link)?.view;
        return view?.status === "online" && !view.requests.some(({ id }) => id === requestId);
      });
    });
  };
  link.subscribe(tidy);
  signal.addEventListener("abort", joined.subscribe(tidy));
  document.addEventListener("visibilitychange", tidy, { signal });
  withWorker(async (registration) => {
    await shareToken(token);
    if (mayNotify()) await renew(registration, api);
  });
}

/** For a device that was revoked. */
export function forgetNotifications(): void {
  withWorker(async (registration) => {
    await Promise.all([shareToken(null), setBadge(0), closeNotifications(registration, () => true)]);
    await (await registration.pushManager.getSubscription())?.unsubscribe();
  });
}

/** The daemon drops a subscription that has expired, and a browser may drop or replace its own. */
async function renew(registration: ServiceWorkerRegistration, api: Api): Promise<void> {
  const [{ on, endpoint, publicKey }, own] = await Promise.all([
    api.push.status(),
    registration.pushManager.getSubscription(),
  ]);
  if (on && (!own || own.endpoint !== endpoint))
    await api.push.update({ subscription: await subscribe(registration, publicKey) });
}

/** Failures are ignored: the app works without its worker, and Settings says what is wrong with notifications. */
export function withWorker(work: (registration: ServiceWorkerRegistration) => Promise<unknown>): void {
  worker.then((registration) => registration && work(registration)).catch(() => undefined);
}

/** Goes to the screen of a tapped notification, by the worker's message or else by what it has stored. */
function followTaps(container: ServiceWorkerContainer): void {
  const go = (path: string | undefined): void => (path ? navigate(path, { machine: "" }) : undefined);
  const take = (): Promise<string | undefined> => takeTarget().catch(() => undefined);
  const look = (): void => {
    // The app can come forward before the worker has heard of the tap.
    if (!document.hidden) for (const delay of LOOK_AFTER_MS) setTimeout(() => void take().then(go), delay);
  };
  container.onmessage = ({ data }: MessageEvent<{ path: string }>) => void take().then(() => go(data.path));
  document.addEventListener("visibilitychange", look);
  look();
}

async function register(): Promise<ServiceWorkerRegistration | undefined> {
  const container = navigator.serviceWorker;
  followTaps(container);
  // It fetches the whole app, which must not slow the first screen.
  await new Promise((resolve) => addEventListener("load", resolve));
  await container.register("/sw.js").catch((error: unknown) => {
    if (!container.controller) throw error;
  });
  return container.ready;
}
