// The service worker. The build makes it /sw.js, and fills in the list of the app's files.
import { BUILD } from "../../../protocol/build.ts";
import type { PushMessage } from "../../../protocol/push.ts";
import { follow, receive, resubscribe } from "./notifications.ts";
import { dropOldShells, keepShell, respond } from "./shell.ts";

declare const self: ServiceWorkerGlobalScope;
declare const CODETAP_FILES: string[];

// It need not wait for old pages to close, since their files are kept.
self.addEventListener("install", (event) => {
  event.waitUntil(keepShell(BUILD, CODETAP_FILES).then(() => self.skipWaiting()));
});
self.addEventListener("activate", (event) => event.waitUntil(dropOldShells(BUILD).then(() => self.clients.claim())));
self.addEventListener("fetch", (event) => {
  const response = respond(BUILD, CODETAP_FILES, event.request);
  if (response) event.respondWith(response);
});
self.addEventListener("push", (event) => event.data && event.waitUntil(receive(event.data.json() as PushMessage)));
self.addEventListener("notificationclick", (event) => event.waitUntil(follow(event.notification, event.action)));
self.addEventListener("pushsubscriptionchange", (event) => event.waitUntil(resubscribe()));
