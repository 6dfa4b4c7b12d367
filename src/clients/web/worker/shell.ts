// The shell is the app's own files. Each build has a cache of them.
import { BUILD } from "../../../protocol/build.ts";
import { CURRENT_PAGE } from "../device/shared.ts";
import { parseRoute } from "../lib/routes.ts";

/** The build fills in the paths of the app's files. */
declare const CODETAP_FILES: string[];

const PREFIX = "shell-";
const OWN = PREFIX + BUILD;
/** When the phone is off its VPN, a connection hangs and does not fail. */
const PATIENCE_MS = 2500;

export async function storeShell(): Promise<void> {
  const cache = await caches.open(OWN);
  await cache.addAll(["/", ...CODETAP_FILES]);
  const page = await cache.match("/", { ignoreVary: true });
  if (page) await cache.put(CURRENT_PAGE, page);
}

/** The previous shell stays, so that an open page of that build can still load its other parts. */
export async function dropOldShells(): Promise<void> {
  const others = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== OWN);
  // An install that failed leaves an empty cache, which must not count as the previous shell.
  const pages = await Promise.all(others.map((name) => stored("/", name)));
  const previous = others.findLast((_, index) => pages[index]);
  await Promise.all(others.filter((name) => name !== previous).map((name) => caches.delete(name)));
}

/** Returns undefined for a request that is not for the app itself, such as a call of the API. */
export function respond(event: FetchEvent): Promise<Response> | undefined {
  const { request } = event;
  const { origin, pathname } = new URL(request.url);
  if (request.method !== "GET" || origin !== location.origin || pathname.startsWith("/api/")) return undefined;
  // An asset's name has a hash of its content, so the copy of any build will do.
  if (pathname.startsWith("/assets/")) return stored(pathname).then((response) => response ?? fetch(request));
  if (CODETAP_FILES.includes(pathname)) return networkFirst(fetch(request), pathname);
  if (request.mode !== "navigate") return undefined;
  return parseRoute(pathname).screen === "unknown" ? networkFirst(fetch(request), "/") : openScreen(event);
}

/**
 * Opens the stored page at once, since a new connection takes three round trips. It waits for the daemon only on a
 * reload, and when the daemon is known to have another page.
 */
async function openScreen(event: FetchEvent): Promise<Response> {
  const fetched = fetch(event.request);
  event.waitUntil(fetched.then((response) => updateCurrentPage(response.clone())).catch(() => undefined));
  const isReload = event.request.cache !== "default";
  const current = isReload ? undefined : await stored(CURRENT_PAGE, OWN);
  return current ?? networkFirst(fetched, "/");
}

/** The same page is stored again, because its content policy follows the daemon's config. */
async function updateCurrentPage(response: Response): Promise<void> {
  if (isProxyError(response)) return;
  const [own, text] = await Promise.all([stored("/", OWN), response.clone().text()]);
  if (!own) return;
  const cache = await caches.open(OWN);
  // Another text is a newer build, or the sign-in of a proxy.
  if (text === (await own.text())) await cache.put(CURRENT_PAGE, response);
  else await cache.delete(CURRENT_PAGE, { ignoreVary: true });
}

async function networkFirst(fetched: Promise<Response>, storedPath: string): Promise<Response> {
  const late = new Promise<undefined>((resolve) => setTimeout(resolve, PATIENCE_MS));
  const response = await Promise.race([fetched.catch(() => undefined), late]);
  return response && !isProxyError(response) ? response : ((await stored(storedPath, OWN)) ?? fetched);
}

/** A proxy answers 502 while the daemon is down. */
function isProxyError({ status }: Response): boolean {
  return status >= 500;
}

function stored(path: string, cacheName?: string): Promise<Response | undefined> {
  return caches.match(path, { cacheName, ignoreVary: true });
}
