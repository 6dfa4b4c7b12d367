const PREFIX = "shell-";
/** Off the VPN a connection does not fail; it hangs. */
const PATIENCE_MS = 2500;

export async function keepShell(build: string, files: string[]): Promise<void> {
  const cache = await caches.open(PREFIX + build);
  await cache.addAll(["/", ...files]);
}

/** The one before stays, so that a page of that build can still load its other parts until it is reloaded. */
export async function dropOldShells(build: string): Promise<void> {
  const others = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== PREFIX + build);
  await Promise.all(others.slice(0, -1).map((name) => caches.delete(name)));
}

/** Undefined for what is not the app itself, such as the API. */
export function respond(build: string, files: string[], request: Request): Promise<Response> | undefined {
  const { origin, pathname } = new URL(request.url);
  if (request.method !== "GET" || origin !== location.origin || pathname.startsWith("/api/")) return undefined;
  const kept = (path: string, cacheName?: string): Promise<Response | undefined> =>
    caches.match(path, { cacheName, ignoreVary: true });
  // Their names hold a hash of their content.
  if (pathname.startsWith("/assets/")) return kept(pathname).then((response) => response ?? fetch(request));
  if (files.includes(pathname)) return newest(request, () => kept(pathname, PREFIX + build));
  return request.mode === "navigate" ? newest(request, () => kept("/", PREFIX + build)) : undefined;
}

/** The network comes first, so that a reload always brings the daemon's own build. */
async function newest(request: Request, kept: () => Promise<Response | undefined>): Promise<Response> {
  const fetched = fetch(request);
  const late = new Promise<undefined>((resolve) => setTimeout(resolve, PATIENCE_MS));
  const response = await Promise.race([fetched.catch(() => undefined), late]);
  // A proxy answers 502 for a daemon that is down.
  return response && response.status < 500 ? response : ((await kept()) ?? fetched);
}
