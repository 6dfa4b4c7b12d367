import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { type Browser, chromium, type LaunchOptions } from "playwright-core";

/** Leads to this machine, but the browser does not know that, and so treats it like a plain-HTTP address on a network. */
export const INSECURE_HOST = "phone-test.local";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
/** Each window would load its address bar as two pages, at twice the cost of ours. */
const ADDRESS_BAR = ["WebUIOmniboxPopup", "WebUIOmniboxAimPopup"];
/** Only the last `--disable-features` counts, so those of Playwright's that matter here are repeated. */
const PLAYWRIGHTS = [
  ...["AvoidCorsURLLoaderRestartOnRedirect", "AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose"],
  ...["HttpsFirstBalancedModeAutoEnable", "HttpsUpgrades", "PaintHolding", "ThirdPartyStoragePartitioning"],
  ...["AimEnabled", "LensOverlay", "MediaRouter", "NetworkTimeServiceQuerying", "OptimizationHints"],
  "PreconnectToSearch",
];
const ARGS = [
  `--disable-features=${[...ADDRESS_BAR, ...PLAYWRIGHTS].join(",")}`,
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--no-proxy-server",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  `--host-resolver-rules=MAP ${INSECURE_HOST} 127.0.0.1, MAP 192.168.77.* 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`,
];

export async function launchBrowser(): Promise<Browser> {
  const home = mkdtempSync(join(tmpdir(), "ct-browser-"));
  const browser = await chromium.launch(launchOptions(home));
  return browser.on("disconnected", () => rmSync(home, { recursive: true, force: true, maxRetries: 3 }));
}

export function launchOptions(home: string, moreArgs: string[] = []): LaunchOptions {
  // Without a UTF-8 locale it cannot name a download with other letters than ASCII.
  const env = { HOME: home, LANG: "C.UTF-8", PATH: process.env.PATH ?? "" };
  return { executablePath: findChromium(), args: [...ARGS, ...moreArgs], env };
}

function findChromium(): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = NAMES.flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = process.env.CHROMIUM || candidates.find((path) => existsSync(path));
  if (!found) throw new Error("Chromium is not on PATH. Install it, or set CHROMIUM to its path.");
  return found;
}
