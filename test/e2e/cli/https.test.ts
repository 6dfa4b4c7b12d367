// The ways to HTTPS: Tailscale (a stand-in), a reverse proxy, a local certificate and the user's own.
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync, statSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { expect, test } from "vitest";
import { WebSocket } from "ws";
import { makeCertificate } from "../../../src/platform/certificates/authority.ts";
import type { DaemonInfo, Pairing } from "../../../src/protocol/machine.ts";
import { json, printed, refusal } from "../../support/commands.ts";
import { CONNECTED, serveStatus, setTailscale, TAILNET_NAME as NAME } from "../../support/stand-ins.ts";
import { testWorld } from "../../support/test-world.ts";
import { call, ownerToken } from "../../support/wire.ts";
import { waitFor, type World } from "../../support/world.ts";

const FRESH = { agents: [], start: false };
const USERS_OWN = {
  TCP: { 443: { HTTPS: true } },
  Web: { [`${NAME}:443`]: { Handlers: { "/": { Proxy: "http://127.0.0.1:3000" } } } },
};

/** curl checks the chain and the name, with none of our code. */
function curl(world: World, authority: string, url: string): Promise<string> {
  const { hostname, port } = new URL(url);
  return world.sandbox.output([
    "curl",
    "-sS",
    "--cacert",
    authority,
    "--resolve",
    `${hostname}:${port}:127.0.0.1`,
    url,
  ]);
}

test("the first run offers Tailscale, leaves the user's own Serve setting, and pairs at the new address", async () => {
  const world = await testWorld(FRESH);
  const tailscale = setTailscale(world, { serve: USERS_OWN });
  const desk = await world.desk([], { columns: 80, rows: 70 });
  await desk.waitFor(/3 {2}Tailscale[^]*Choose 1, 2 or 3/);
  expect(tailscale().calls).toEqual([]);
  await desk.type("3\r");
  expect(await desk.waitFor(`Or open https://${NAME}:8443/pair#`)).toContain(":8443\nEncrypted");
  expect(tailscale().serve).toMatchObject(USERS_OWN);
  expect(await world.api.daemon()).toMatchObject({ host: "127.0.0.1" });
  const headers = { host: `${NAME}:8443`, origin: `https://${NAME}:8443` };
  expect((await call(world, "GET /health", { headers })).status).toBe(200);

  expect(await json(world, ["--tailscale"])).toMatchObject({ url: headers.origin });
  expect(tailscale().serve).toEqual(USERS_OWN);
});

test("Tailscale serves the daemon only while it runs, and again after either has been killed", async () => {
  const world = await testWorld(FRESH);
  const Web = { [`${NAME}:443`]: { Handlers: { "/": { Proxy: world.url } } } };
  // As 0.1.0 set it up.
  const tailscale = setTailscale(world, { serve: { ...USERS_OWN, Web } });
  world.sandbox.writeFile(world.paths.config, JSON.stringify({ publicUrl: `https://${NAME}` }));
  const held = async () => Object.entries((await serveStatus(world))?.Foreground ?? {});
  const served = (not?: string) =>
    waitFor(
      "Tailscale to serve it",
      async () => (await held()).find(([pid, one]) => pid !== not && isDeepStrictEqual(one.Web, Web))?.[0],
    );

  expect(await json(world, ["--tailscale"])).toMatchObject({ url: `https://${NAME}` });
  expect(tailscale().serve).toEqual({ TCP: {}, Web: {} });
  const pid = await served();
  process.kill(Number(pid), "SIGKILL");
  await served(pid);

  await world.killDaemon();
  await waitFor("Tailscale to forget it", async () => (await held()).length === 0);
  await world.startDaemon();
  await served();
  await printed(world, ["--public-url", "off"]);
  await waitFor("Tailscale to forget it", async () => (await held()).length === 0);
});

test("a Tailscale that cannot serve says why and how to fix it, and nothing is remembered", async () => {
  const world = await testWorld(FRESH);
  for (const [state, fix] of [
    [{ status: { BackendState: "NeedsLogin", Self: { DNSName: "" }, CertDomains: null } }, "`tailscale up`"],
    [{ status: { ...CONNECTED, CertDomains: null } }, "HTTPS Certificates"],
    [{ denied: true }, "--operator"],
    [{ serve: "something new" }, "--public-url"],
  ] as const) {
    setTailscale(world, state);
    expect(await refusal(world, 1, ["--tailscale"])).toContain(fix);
  }
  expect(existsSync(world.paths.config)).toBe(false);
});

test("a public URL works behind a proxy that keeps or rewrites Host, and the one before it still answers", async () => {
  const world = await testWorld(FRESH);
  for (const wrong of ["codetap.example", "https://example.com/codetap", "ftp://example.com"])
    expect(await refusal(world, 2, ["--public-url", wrong])).toContain("such as https://");
  const { pairing } = await json<{ pairing: Pairing }>(world, ["--public-url", "https://Old.example/"]);
  expect(pairing.url).toBe(`https://old.example/pair#${pairing.code}`);

  await printed(world, ["--public-url", "https://new.example"]);
  const status = async (headers: Record<string, string>): Promise<number> =>
    (await call(world, "GET /health", { headers })).status;
  expect(await status({ host: "new.example", origin: "https://new.example" })).toBe(200);
  expect(await status({ origin: "https://new.example" })).toBe(200);
  expect(await status({ host: "old.example", origin: "https://old.example" })).toBe(200);
  expect(await status({ origin: "https://new.example:8443" })).toBe(403);
  expect(await json(world, ["--public-url", "off"])).toMatchObject({ url: world.url });
});

test("`codetap cert` has the daemon serve HTTPS beside HTTP, says how to trust it, and keeps a good certificate", async () => {
  const world = await testWorld({ agents: [] });
  const said = await printed(world, ["cert", "--host", "0.0.0.0"]);
  expect(said.replace(/\s+/g, " ")).toMatch(
    /Made a certificate.*https:.*\/ca\.crt.*Certificate Trust Settings.*Android/,
  );
  const secure = world.url.replace("http", "https");
  const authority = new X509Certificate(Buffer.from(await (await fetch(`${world.url}/ca.crt`)).arrayBuffer()));
  expect(said.replace(/\s+/g, "")).toContain(authority.fingerprint256.replaceAll(":", ""));
  expect(await curl(world, world.paths.authority, `${secure}/health`)).toContain('"ok":true');
  expect(statSync(world.paths.certificateKey).mode & 0o777).toBe(0o600);

  const headers = { authorization: `Bearer ${ownerToken(world)}` };
  const events = new WebSocket(`${secure}/api/events`, { ca: authority.toString(), headers }).on("error", () => {});
  expect(String((await once(events, "message"))[0])).toContain('"snapshot"');

  const { pid, url } = await world.api.daemon();
  expect(await json(world, ["cert"])).toMatchObject({ made: false, url, fingerprint: authority.fingerprint256 });
  expect((await world.api.daemon()).pid).toBe(pid);

  // A client that has sent nothing yet must not hold up a stop.
  await once(
    connect(Number(new URL(url).port), "127.0.0.1").on("error", () => {}),
    "connect",
  );
  await printed(world, ["stop"]);
});

test("the user's own certificate is served under its name and never replaced; a broken one is named", async () => {
  const world = await testWorld(FRESH);
  const [own, other] = await Promise.all([makeCertificate(["dev.example"]), makeCertificate(["other.example"])]);
  const trusted = join(world.home, "trusted.pem");
  world.sandbox.writeFile(trusted, own.authority);
  world.sandbox.writeFile(world.paths.certificate, `\ufeff${own.cert.replaceAll("\n", "\r\n")}`);
  expect(await refusal(world, 1, [])).toContain("key.pem is missing");
  world.sandbox.writeFile(world.paths.certificateKey, other.key);
  expect(await refusal(world, 1, [])).toMatch(/cert\.pem and key\.pem .* cannot be used \(.*mismatch/);
  expect((await world.cli(["doctor"])).stdout).toMatch(/✗ +certificate/);

  world.sandbox.writeFile(world.paths.certificateKey, own.key);
  const { url, port } = await json<DaemonInfo>(world, ["--host", "0.0.0.0"]);
  expect(url).toBe(`https://dev.example:${port}`);
  expect(await curl(world, trusted, `${url}/health`)).toContain('"ok":true');
  expect(await refusal(world, 1, ["cert"])).toContain("is your own");
  expect(readFileSync(world.paths.certificateKey, "utf8")).toBe(own.key);
});
