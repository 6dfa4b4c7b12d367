import { createStore } from "../lib/store.ts";

/** Chromium's offer to install the app. It comes once, early, and can be used once. */
export const installOffer = createStore<{ prompt(): Promise<unknown> } | undefined>(undefined);

export function listenForInstallOffer(): void {
  addEventListener("beforeinstallprompt", (event) => installOffer.set(event as Event & { prompt(): Promise<unknown> }));
  addEventListener("appinstalled", () => installOffer.set(undefined));
}

export function isInstalled(): boolean {
  return matchMedia("(display-mode: standalone)").matches;
}

/** An iPad says that it is a Mac, but no Mac has a touch screen. */
export function isIos(): boolean {
  return /iPhone|iPad|Macintosh/.test(navigator.userAgent) && navigator.maxTouchPoints > 1;
}
