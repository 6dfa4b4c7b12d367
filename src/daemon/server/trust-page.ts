// All that plain HTTP from the local network is served. It is one file, so that nothing else need answer there.
import { createHash } from "node:crypto";

const STYLE = `
:root { color-scheme: light dark; --muted: light-dark(#62626e, #a0a0ad); --line: light-dark(#e0e0e5, #303038); }
* { box-sizing: border-box; margin: 0; }
[hidden] { display: none !important; }
body {
  background: light-dark(#f7f7f8, #121215); color: light-dark(#1a1a1f, #ececf1);
  font: 16px/1.4 system-ui, -apple-system, "Segoe UI", Roboto, sans-serif; overflow-wrap: anywhere;
}
main, #steps { display: grid; gap: 12px; }
main { max-width: 440px; margin: auto; padding: 32px 16px; }
h1 { font-size: 24px; font-weight: 650; letter-spacing: -0.02em; }
p { color: var(--muted); }
b { font-weight: 600; }
code { font: 0.9em ui-monospace, Menlo, Consolas, monospace; white-space: nowrap; }
details { border: 1px solid var(--line); border-radius: 12px; background: light-dark(#fff, #1c1c21); }
summary { padding: 12px; font-weight: 600; cursor: pointer; }
ol { display: grid; gap: 10px; padding: 0 12px 14px 34px; }
a {
  padding: 12px; border-radius: 12px; background: light-dark(#eae8fc, #2a2750); color: light-dark(#4d40cf, #b0a8ff);
  font-weight: 600; text-align: center; text-decoration: none;
}
a.primary { background: light-dark(#5548d9, #6659e6); color: #fff; }
.small { font-size: 14px; }
`;

const SCRIPT = `
const byId = (id) => document.getElementById(id);
const next = byId("next");
const secure = next.origin;

async function goOnOnceTrusted() {
  const reply = fetch(secure + "/health", { mode: "no-cors", cache: "no-store" });
  if (await reply.catch(() => undefined)) location.replace(next.href);
  else setTimeout(goOnOnceTrusted, 1500);
}

if (location.protocol === "https:") {
  byId("steps").hidden = true;
  byId("proxy").hidden = false;
} else {
  next.href = secure + location.pathname + location.search;
  const agent = navigator.userAgent;
  const isIos = /iPhone|iPad/.test(agent) || (/Macintosh/.test(agent) && navigator.maxTouchPoints > 1);
  byId(isIos ? "ios" : /Android/.test(agent) ? "android" : "computer")?.setAttribute("open", "");
  goOnOnceTrusted();
  try {
    for (const key of Object.keys(localStorage))
      if (/^codetap\\.(token|last-known)/.test(key)) localStorage.removeItem(key);
  } catch {}
}
`;

const COMPARE = "SHA-256 fingerprint is the one that <code>codetap pair</code> shows.";
const TRUST_STEPS = `
<h1>Trust your computer, once</h1>
<p>CodeTap encrypts all that it sends over this network. For that, this device must trust its certificate.</p>
<a class="primary" href="/ca.crt">Download the certificate</a>
<details id="ios" name="system"><summary>iPhone or iPad</summary><ol>
<li>Download it in Safari, and tap <b>Allow</b>.</li>
<li>Open <b>Settings › General › VPN &amp; Device Management › CodeTap</b>. Under <b>More Details</b>, check that its ${COMPARE} Tap <b>Install</b>.</li>
<li>In <b>Settings › General › About › Certificate Trust Settings</b>, turn <b>CodeTap</b> on.</li>
<li>Come back to this page.</li>
</ol></details>
<details id="android" name="system"><summary>Android</summary><ol>
<li>Download it. If Chrome asks, tap <b>Keep</b>.</li>
<li>In <b>Settings</b>, search for <b>CA certificate</b>. Choose it, then <b>Install anyway</b>, then the downloaded file.</li>
<li>Under <b>Trusted credentials › User</b>, check that its ${COMPARE}</li>
<li>Come back to this page.</li>
</ol></details>
<details id="computer" name="system"><summary>Another computer</summary><ol>
<li>Download it, and check that its ${COMPARE}</li>
<li>Add it to the trusted authorities: in Keychain Access on a Mac, or else in the browser's certificate settings.</li>
</ol></details>
<p class="small">This page goes on to CodeTap as soon as the certificate is trusted. Then scan the second QR code, which pairs this device. If CodeTap is on your home screen from this address, remove it and add it again from the next page.</p>`;
const OWN_CERTIFICATE = `
<h1>CodeTap is on HTTPS</h1>
<p>It takes nothing unencrypted over this network.</p>`;

/** `secureUrl` is an origin. Only a certificate that CodeTap made has to be trusted first. */
export function trustPage(secureUrl: string, needsTrust: boolean): { html: string; headers: Record<string, string> } {
  const { origin, hostname } = new URL(secureUrl);
  const html = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>CodeTap</title>
<link rel="icon" href="data:,">
<style>${STYLE}</style>
<main>
<div id="steps">${needsTrust ? TRUST_STEPS : OWN_CERTIFICATE}
<a id="next" href="${origin.replaceAll('"', "%22")}">Continue to CodeTap</a>
</div>
<div id="proxy" hidden>
<h1>The proxy is not let in</h1>
<p>It reaches CodeTap unencrypted from another host. If that network is safe, run <code>codetap --insecure</code> on your computer.</p>
</div>
</main>
<script>${SCRIPT}</script>
</html>`;
  const policy = [
    "default-src 'none'",
    `script-src ${hashOf(SCRIPT)}`,
    `style-src ${hashOf(STYLE)}`,
    "img-src data:",
    // A policy cannot name an IPv6 address.
    `connect-src ${hostname.includes(":") ? "https:" : origin}`,
    "base-uri 'none'",
    "frame-ancestors 'none'",
  ];
  const headers = {
    "content-type": "text/html; charset=utf-8",
    "content-security-policy": policy.join("; "),
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-store",
  };
  return { html, headers };
}

function hashOf(text: string): string {
  return `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
}
