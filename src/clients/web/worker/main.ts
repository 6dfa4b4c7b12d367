// The service worker. The build makes it /sw.js.
import type { PushMessage } from "../../../protocol/push.ts";
import { follow, receive, resubscribe } from "./notifications.ts";
import { dropOldShells, respond, storeShell } from "./shell.ts";

declare const self: ServiceWorkerGlobalScope;

// A new worker need not wait for old pages to close, since their files are kept.
self.addEventListener("install", (event) => {
  event.waitUntil(Promise.all([storeShell(), bypassForApi(event)]).then(() => self.skipWaiting()));
});
self.addEventListener("activate", (event) => event.waitUntil(dropOldShells().then(() => self.clients.claim())));
self.addEventListener("fetch", (event) => {
  const response = respond(event);
  if (response) event.respondWith(response);
});
self.addEventListener("push", (event) => event.data && event.waitUntil(receive(event.data.json() as PushMessage)));
self.addEventListener("notificationclick", (event) => event.waitUntil(follow(event.notification, event.action)));
self.addEventListener("pushsubscriptionchange", (event) => event.waitUntil(resubscribe()));

/** Not every browser has `addRoutes`. */
type InstallEvent = ExtendableEvent & { addRoutes?: (route: object) => Promise<void> };

/**
 * Keeps calls of the API from waking this worker. Chromium stops an old worker to activate the next, and a call in
 * that moment starts the old one again. The new one then waits for up to five minutes.
 */
async function bypassForApi(event: InstallEvent): Promise<void> {
  await event.addRoutes?.({ condition: { urlPattern: "/api/*" }, source: "network" }).catch(() => undefined);
}
