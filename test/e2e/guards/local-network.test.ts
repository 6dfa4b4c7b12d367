// The local network means HTTPS.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import type { DaemonInfo, Pairing } from "../../../src/protocol/machine.ts";
import { IS_FULL } from "../../support/agents.ts";
import { json, printed, refusal } from "../../support/commands.ts";
import { LAN_ADDRESS, lanWorld, setLan } from "../../support/lan.ts";
import { testWorld } from "../../support/test-world.ts";
import { call, openStream, ownerToken } from "../../support/wire.ts";
import type { World } from "../../support/world.ts";

/** curl checks the chain, its limits and the name, with none of our code. */
async function overHttps(world: World, url: string, ...args: string[]): Promise<Record<string, unknown>> {
  const way = ["--cacert", world.paths.authority, "--connect-to", "::127.0.0.1:"];
  return JSON.parse(await world.sandbox.output(["curl", "-sS", ...way, ...args, url])) as Record<string, unknown>;
}

test("a config with only a host gets a certificate that follows the machine; plain HTTP gets one page", async () => {
  const world = await lanWorld();
  const { port } = new URL(world.url);
  const { code, url, trust } = await json<Pairing>(world, ["pair"]);
  expect([url, trust?.url]).toEqual([`https://${LAN_ADDRESS}:${port}/pair#${code}`, `http://${LAN_ADDRESS}:${port}`]);

  const token = ownerToken(world);
  const { paths } = (await call(world, "GET /api/openapi.json", { via: "socket", token })).json as { paths: object };
  const routes = Object.entries(paths).flatMap(([path, methods]: [string, object]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path.replace(/\{.*?\}/g, "x")}`),
  );
  expect(routes).toContain("POST /api/auth/pair");
  for (const route of routes) {
    const body = route.startsWith("POST") ? { code } : undefined;
    expect((await call(world, route, { token, body })).text, route).toContain("takes no plain HTTP");
  }
  await expect(openStream(world, { token })).rejects.toThrow("HTTP 401");
  for (const path of ["/", "/pair", "/s/1", "/sw.js", "/%61pi/devices"])
    expect((await call(world, `GET ${path}`, { token })).text, path).toContain("Download the certificate");
  expect((await call(world, "GET /ca.crt")).headers["content-type"]).toBe("application/x-x509-ca-cert");
  const viaProxy = await call(world, "GET /api/requests", { token, headers: { "sec-fetch-site": "same-origin" } });
  expect(viaProxy.json).toEqual({ code: "forbidden", error: expect.stringContaining("codetap --insecure") });

  const pairAt = `https://${LAN_ADDRESS}:${port}/api/auth/pair`;
  const body = ["-H", "content-type: application/json", "-d", JSON.stringify({ code })];
  expect(await overHttps(world, pairAt, ...body)).toHaveProperty("token");

  const authority = readFileSync(world.paths.authority, "utf8");
  setLan(world, { own: "10.1.2.3", peer: "10.1.2.4" });
  expect(await overHttps(world, `https://10.1.2.3:${port}/health`)).toMatchObject({ ok: true });
  expect((await json<Pairing>(world, ["pair"])).url).toContain("https://10.1.2.3:");
  expect(readFileSync(world.paths.authority, "utf8")).toBe(authority);

  for (const [own, peer, status] of [
    ["100.101.1.1", "100.101.1.2", 200],
    ["10.1.2.3", "100.101.1.2", 401],
    ["10.1.2.3", "10.1.2.3", 401],
    ["10.1.2.3", undefined, 200],
  ] as const) {
    setLan(world, { own, peer });
    expect((await call(world, "GET /api/devices", { token })).status, `${peer} to ${own}`).toBe(status);
  }
});

test("--insecure takes plain HTTP from anywhere, until a host is chosen without it", async () => {
  const world = await lanWorld({ insecure: true });
  const { url, trust } = await json<Pairing>(world, ["pair"]);
  expect([url, trust]).toEqual([expect.stringContaining(`http://${LAN_ADDRESS}:`), undefined]);
  await openStream(world, { token: ownerToken(world) });

  const chosen = await json<DaemonInfo>(world, ["--host", "0.0.0.0"]);
  expect([chosen.url, chosen.insecure]).toEqual([expect.stringMatching(/^https:/), undefined]);
  expect(await printed(world, ["--insecure"])).toContain("HTTP is unencrypted");
  expect(await json(world, [])).toMatchObject({ insecure: true, url: expect.stringMatching(/^http:/) });
  expect(await refusal(world, 2, ["--host", "127.0.0.1", "--insecure"])).toContain("--host 0.0.0.0");
});

test.runIf(IS_FULL)(
  "a front spends no code and sends no token over plain HTTP there, and joins by the fingerprint",
  async () => {
    const [front, far] = await Promise.all([testWorld({ agents: [] }), lanWorld()]);
    const { code, trust } = await json<Pairing>(far, ["pair"]);
    const link = `${far.url}/pair#${code}`;
    expect(await refusal(front, 1, ["machines", "add", link, "--insecure"])).toContain("takes no plain HTTP");
    expect(await json(front, ["machines", "add", link, "--fingerprint", trust!.fingerprint])).toMatchObject({
      state: "online",
      url: far.url.replace("http", "https"),
    });
  },
);
