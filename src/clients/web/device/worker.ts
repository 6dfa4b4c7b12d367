import { navigate } from "../lib/router.ts";
import { takeTarget } from "./shared.ts";

const LOOK_AFTER_MS = [0, 500, 2000];

/** Undefined on an insecure origin, and where the browser refuses a service worker. */
export const worker: Promise<ServiceWorkerRegistration | undefined> = register().catch(() => undefined);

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
  // The worker downloads the whole app, so it is registered only after the first screen has loaded.
  await new Promise((resolve) => addEventListener("load", resolve));
  await container.register("/sw.js").catch((error: unknown) => {
    if (!container.controller) throw error;
  });
  return container.ready;
}
