// A dev server believes that it is at localhost, and must never see a pass.
import type { IncomingHttpHeaders } from "node:http";

/** Browsers send a host's cookies to all of its ports, so each preview gets those of the others too. */
export const COOKIE_PREFIX = "codetap-preview-";
const OF_PROXIES = /^(x-forwarded-.*|forwarded|x-real-ip|tailscale-.*)$/;
const OF_CDNS = /^(.+-cache-control|surrogate-control|x-accel-.*)$/;
const FOR_SHARED_CACHES = /^(public|private|s-maxage)\b/i;

export function cookiesOf({ cookie = "" }: IncomingHttpHeaders): string[] {
  return cookie.split(/; */).filter(Boolean);
}

/** `Host` and `Origin` are the server's own, which passes its checks. The gate has made those checks in its place. */
export function toServer(headers: IncomingHttpHeaders, port: number): IncomingHttpHeaders {
  const host = `localhost:${port}`;
  const { cookie: _cookie, origin, referer, ...rest } = headers;
  const cookie = cookiesOf(headers).filter((one) => !one.startsWith(COOKIE_PREFIX));
  const from = URL.parse(referer ?? "");
  return {
    ...Object.fromEntries(Object.entries(rest).filter(([name]) => !OF_PROXIES.test(name))),
    host,
    ...(cookie.length > 0 && { cookie: cookie.join("; ") }),
    ...(origin && { origin: `http://${host}` }),
    ...(from &&
      headers["sec-fetch-site"] !== "cross-site" && { referer: `http://${host}${from.pathname}${from.search}` }),
  };
}

/** It leaves out what would act on the whole host, and so on the app. Only `apps` may show the page in a frame. */
export function toBrowser(headers: IncomingHttpHeaders, port: number, apps: Iterable<string>): IncomingHttpHeaders {
  const {
    "strict-transport-security": _pinned,
    "clear-site-data": _cleared,
    "alt-svc": _moved,
    "x-frame-options": _unframed,
    "set-cookie": cookies,
    "content-security-policy": policy = "",
    "cache-control": caching = "no-cache",
    vary,
    location,
    ...rest
  } = headers;
  const own = new RegExp(`^http://(localhost|127\\.0\\.0\\.1|0\\.0\\.0\\.0|\\[::1\\]):${port}(?![^/?#])/*`);
  const policies = [
    String(policy).replace(/(?<=^|[;,])\s*frame-ancestors[^;,]*;?/gi, ""),
    ["frame-ancestors 'self'", ...apps].join(" "),
  ];
  const rules = caching.split(/\s*,\s*/).filter((rule) => !FOR_SHARED_CACHES.test(rule));
  return {
    ...Object.fromEntries(Object.entries(rest).filter(([name]) => !OF_CDNS.test(name))),
    "content-security-policy": listOf(policies),
    // Over plain HTTP a browser does not say who asks, so it must refuse another preview's request itself.
    "cross-origin-resource-policy": "same-origin",
    // A tunnel's cache would serve it to anyone, and a browser's to the next preview on this origin.
    "cache-control": listOf(["private", ...rules]),
    vary: listOf([vary, "Cookie"]),
    ...(location && { location: location.replace(own, "/") }),
    ...(cookies && {
      "set-cookie": cookies
        .filter((one) => !one.trimStart().replace(/^=\s*/, "").startsWith(COOKIE_PREFIX))
        .map((one) => one.replace(/;\s*domain=[^;]*/gi, "")),
    }),
  };
}

function listOf(values: (string | undefined)[]): string {
  return values.filter((value) => value?.trim()).join(", ");
}
