import type { Api } from "../../api/api.ts";
import type { Link } from "../../api/link.ts";
import { joined, waitingElsewhere } from "../machines/joined.ts";
import { closeNotifications, setBadge, shareToken, subscribe } from "./shared.ts";
import { withWorker } from "./worker.ts";

export function mayNotify(): boolean {
  return "Notification" in window && Notification.permission === "granted";
}

/** Keeps this device's push subscription, notifications and badge up to date. */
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
