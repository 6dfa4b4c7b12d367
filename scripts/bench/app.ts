// How long the installed app takes to open on a slow phone, and how much JavaScript its first screen loads.
import fs from "node:fs";
import { get } from "node:https";
import { join } from "node:path";
import { type BrowserContext, chromium, type Page } from "playwright-core";
import { launchOptions } from "../../test/support/browser.ts";
import { Chat } from "../../test/support/chat.ts";
import { REPOSITORY } from "../../test/support/programs.ts";
import { waitFor, World } from "../../test/support/world.ts";
import { median, medianOf, printTable, time, timed } from "./measure.ts";
import { SlowLink } from "./slow-link.ts";

const ROUNDS = 5;
const ROUND_TRIP_MS = 150;
const CPU_SLOWDOWN = 4;
const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };
/** With no graphics card, a turning spinner takes most of a core. */
const STILL = { reducedMotion: "reduce" } as const;
const ALLOW = ".request-option .primary";

/** Runs in the page. It marks the frames in which the button appears, and in which it starts to take taps. */
const WATCH_BUTTON = `{
  let last;
  new MutationObserver(() => {
    const button = document.querySelector("${ALLOW}");
    if (!button) return;
    const state = button.matches(":disabled, [data-guarded], [data-guarded] *") ? "shown" : "answerable";
    if (state !== last) requestAnimationFrame(() => performance.mark(state));
    last = state;
  }).observe(document, { subtree: true, childList: true, attributeFilter: ["disabled", "data-guarded"] });
}`;
const UNTIL_ANSWERABLE = `new Promise((resolve, reject) => {
  setTimeout(() => reject(new Error("The request was not answerable within a minute.")), 60000);
  new PerformanceObserver((marks) => marks.getEntriesByName("answerable").length > 0 && resolve())
    .observe({ type: "mark", buffered: true });
})`;

interface Opening {
  /** In milliseconds from the start of the navigation. */
  shown: number;
  answerable: number;
  /** The paths of the scripts that had loaded by the tap. */
  scripts: string[];
}

export async function benchApp(): Promise<void> {
  const world = await World.create({ agents: ["codex"] });
  const link = await SlowLink.to(Number(new URL(world.url).port), ROUND_TRIP_MS);
  const origin = `https://127.0.0.1:${link.port}`;
  let browser: BrowserContext | undefined;
  try {
    await world.sandbox.output([...world.codetap, "cert"]);
    const chat = await Chat.start(world, "codex");
    // A profile on disk, as an installed app has. It takes the daemon's certificate as a phone that trusts it would.
    const home = join(world.home, "browser");
    const options = launchOptions(home, ["--ignore-certificate-errors"]);
    browser = await chromium.launchPersistentContext(join(home, "profile"), { ...options, ...PHONE, ...STILL });
    await browser.addInitScript(WATCH_BUTTON);
    await install(browser, `${origin}/pair#${(await world.api.createPairing()).code}`);

    const openings: Opening[] = [];
    for (let round = 0; round < ROUNDS; round++) {
      const file = `answered-${round}`;
      await chat.send(`run:touch ${file}`);
      await chat.request("approval", file);
      link.dropConnections();
      const page = await browser.newPage();
      openings.push(await openAndAllow(page, origin));
      await waitFor("the allowed command to run", () => chat.has(file));
      await page.close();
      await chat.until("idle");
    }
    report(openings, await medianOf(ROUNDS, () => timed(() => askOnNewConnection(`${origin}/health`))));
  } finally {
    await browser?.close();
    link.close();
    await world.dispose();
  }
}

/** Pairs the browser, and waits until its service worker has stored the app. */
async function install(browser: BrowserContext, pairingLink: string): Promise<void> {
  const page = await browser.newPage();
  await page.goto(pairingLink);
  await page.getByRole("link", { name: "New session", exact: true }).waitFor();
  await waitFor("the service worker", () => page.evaluate("navigator.serviceWorker.controller?.state === 'activated'"));
  await page.close();
}

async function openAndAllow(page: Page, origin: string): Promise<Opening> {
  const devtools = await page.context().newCDPSession(page);
  // The worker of an app that was closed is not running.
  await devtools.send("ServiceWorker.enable");
  await devtools.send("ServiceWorker.stopAllWorkers");
  await devtools.send("Emulation.setCPUThrottlingRate", { rate: CPU_SLOWDOWN });
  const response = await page.goto(origin, { waitUntil: "commit" });
  if (!response?.fromServiceWorker()) throw new Error("The service worker did not open the app.");
  // Playwright's own waiting would load its scripts into the slowed page, and take time from the app.
  await page.evaluate(UNTIL_ANSWERABLE);
  const paths = await page.evaluate(() => performance.getEntriesByType("resource").map(({ name }) => name));
  await page.locator(ALLOW).first().tap();
  // A card that moves ignores taps again, so the last time that it became answerable counts.
  const [shown = NaN, answerable = NaN] = await page.evaluate(() => [
    performance.getEntriesByName("shown").at(0)?.startTime,
    performance.getEntriesByName("answerable").at(-1)?.startTime,
  ]);
  const scripts = paths.map((url) => new URL(url).pathname).filter((path) => path.endsWith(".js"));
  return { shown, answerable, scripts };
}

function askOnNewConnection(url: string): Promise<unknown> {
  return new Promise((resolve, reject) => {
    get(url, { agent: false, rejectUnauthorized: false }, (reply) => resolve(reply.resume())).on("error", reject);
  });
}

function report(openings: Opening[], floor: number): void {
  const middle = (pick: (opening: Opening) => number): string => time(median(openings.map(pick)));
  const scripts = [...new Set(openings.flatMap((opening) => opening.scripts))];
  if (scripts.length === 0) throw new Error("The page listed none of its scripts.");
  const bytes = scripts.reduce((sum, path) => sum + fs.statSync(join(REPOSITORY, "dist/web", `${path}.gz`)).size, 0);
  printTable([
    [`${ROUND_TRIP_MS} ms round trips, CPU slowed ${CPU_SLOWDOWN} times`, "", "Target"],
    ["Opening to an answerable request", middle(({ answerable }) => answerable), "1 s"],
    ["Of that, until the request shows", middle(({ shown }) => shown), ""],
    ["Of that, while its card ignores taps", middle(({ shown, answerable }) => answerable - shown), ""],
    ["One reply on a new connection, with no app", time(floor), ""],
    ["JavaScript of the first screen, gzipped", `${(bytes / 1000).toFixed(1)} kB`, "120 kB"],
  ]);
}
