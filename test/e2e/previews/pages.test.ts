// What a real browser lets one previewed page do to another, and to the next one on its origin.
import { once } from "node:events";
import { createServer, type OutgoingHttpHeaders } from "node:http";
import { type AddressInfo, connect } from "node:net";
import type { Browser, Frame, Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { Addresses } from "../../../src/daemon/access/addresses.ts";
import { ServedCertificate } from "../../../src/daemon/access/served-certificate.ts";
import { Gate } from "../../../src/daemon/previews/gate.ts";
import { defaultConfig } from "../../../src/platform/config.ts";
import { findHome } from "../../../src/platform/home.ts";
import { INSECURE_HOST, launchBrowser } from "../../support/browser.ts";
import { freePort } from "../../support/ports.ts";
import { scratchFolder } from "../../unit/scratch.ts";

let browser: Browser;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser.close());

/** It answers every path with a page that says `words`, or with a script. */
async function serving(words: string, headers: OutgoingHttpHeaders = {}): Promise<number> {
  const server = createServer((request, response) => {
    const isScript = request.url?.endsWith(".js");
    if (request.headers["if-none-match"] === words) return void response.writeHead(304).end();
    response.writeHead(200, { "content-type": isScript ? "text/javascript" : "text/html", etag: words, ...headers });
    response.end(isScript ? "" : `<h1>${words}</h1>`);
  });
  onTestFinished(() => server.close().closeAllConnections());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

async function gateTo(id: string, server: number, wanted?: number): Promise<Gate> {
  const config = defaultConfig();
  const certificate = new ServedCertificate(findHome({ CODETAP_HOME: scratchFolder() }), config, () => undefined);
  const gate = await Gate.open(
    { port: server, connect: async () => connect(server, "127.0.0.1") },
    { id, host: "127.0.0.1", port: wanted ?? (await freePort()), addresses: new Addresses(config), certificate },
  );
  onTestFinished(() => gate.close());
  return gate;
}

async function appAt(host: string): Promise<Page> {
  const context = await browser.newContext();
  onTestFinished(() => context.close());
  const page = await context.newPage();
  await page.goto(`http://${host}:${await serving("The app")}`);
  return page;
}

async function frameIn(parent: Frame, url: string): Promise<Frame> {
  await parent.evaluate(
    (src) =>
      new Promise((onload) => document.body.append(Object.assign(document.createElement("iframe"), { src, onload }))),
    url,
  );
  return parent.childFrames().at(-1)!;
}

async function show(app: Page, gate: Gate, host = new URL(app.url()).hostname): Promise<Frame> {
  const wish = { appOrigin: new URL(app.url()).origin, holder: "phone", path: "/" };
  const frame = await frameIn(app.mainFrame(), gate.link(`http://${host}:${gate.port}`, wish));
  await frame.locator("h1, pre").waitFor();
  return frame;
}

const textOf = (frame: Frame): Promise<string> => frame.locator("body").innerText();

test("a page that forbids frames shows in the app with the rest of its policy, and no other preview can frame or load it", async () => {
  const app = await appAt(INSECURE_HOST);
  const policy = { "content-security-policy": "frame-ancestors 'none'; connect-src 'none'", "x-frame-options": "DENY" };
  const guarded = await gateTo("a", await serving("Guarded", policy));
  // The second time it comes from the browser's cache.
  for (const frame of [await show(app, guarded), await show(app, guarded)]) {
    expect(await textOf(frame)).toBe("Guarded");
    await expect(frame.evaluate(() => fetch("/a").then(({ status }) => status))).rejects.toThrow("Failed to fetch");
  }

  const open = await show(app, await gateTo("b", await serving("Open")));
  const other = await show(app, await gateTo("c", await serving("Other")));
  const load = (src: string): Promise<string> =>
    new Promise((resolve) => {
      const tell = ({ type }: Event): void => resolve(type);
      document.head.append(Object.assign(document.createElement("script"), { src, onload: tell, onerror: tell }));
    });
  const script = `${open.url()}a.js`;
  expect([await other.evaluate(load, script), await open.evaluate(load, script)]).toEqual(["error", "load"]);
  expect((await frameIn(other, open.url())).url()).toMatch(/^chrome-error:/);
});

test("the next preview on an origin gets neither the cache, the storage nor a service worker of the last", async () => {
  const app = await appAt("127.0.0.1");
  const first = await gateTo("a", await serving("First", { "cache-control": "public, max-age=3600, s-maxage=3600" }));
  const frame = await show(app, first);
  await frame.evaluate(() => localStorage.setItem("secret", "1"));
  await expect(frame.evaluate(() => navigator.serviceWorker.register("/sw.js"))).rejects.toThrow("403");
  expect(await frame.evaluate(async () => (await fetch("/a")).headers.get("cache-control"))).toBe(
    "private, max-age=3600",
  );
  const stored = (): string[] => Object.keys(localStorage);
  expect(await (await show(app, first)).evaluate(stored)).toEqual(["secret"]);

  await first.close();
  const next = await show(app, await gateTo("b", await serving("Second"), first.port));
  expect([await textOf(next), await next.evaluate(stored)]).toEqual(["Second", []]);
});

test("a preview on another site than the app shows in its frame", async () => {
  const app = await appAt(INSECURE_HOST);
  expect(await textOf(await show(app, await gateTo("a", await serving("Elsewhere")), "127.0.0.1"))).toBe("Elsewhere");
});
