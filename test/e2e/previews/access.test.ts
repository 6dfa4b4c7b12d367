// Who may see a preview, where it leads, and how it gets an origin of its own.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Chat } from "../../support/chat.ts";
import { printed } from "../../support/commands.ts";
import { joinWorld } from "../../support/machines.ts";
import { freePort } from "../../support/ports.ts";
import { ECHO_SERVER, echoed, serve, Visitor } from "../../support/previews.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { serveStatus, setTailscale, TAILNET_NAME } from "../../support/stand-ins.ts";
import { testWorld } from "../../support/test-world.ts";
import { call, launchFiles, ownerToken, pairDevice } from "../../support/wire.ts";
import { waitFor, type World } from "../../support/world.ts";

const world = sharedWorld({ agents: ["claude"], env: { IS_SANDBOX: "1" } });

let started: Promise<{ chat: Chat; port: number }> | undefined;
function served(): Promise<{ chat: Chat; port: number }> {
  return (started ??= Chat.start(world(), "claude", { permissionMode: "yolo" }).then(async (chat) => ({
    chat,
    port: await serve(chat),
  })));
}

/** A server that no session has started, on a world's own loopback port. */
async function strangerIn({ sandbox }: World, wanted?: number): Promise<number> {
  const port = wanted ?? (await freePort());
  await once(sandbox.spawn(["sh", "-c", `exec ${ECHO_SERVER} ${port}`], ["ignore", "pipe", "ignore"]).stdout!, "data");
  return port;
}

test("a link works once, nothing is served without it, and revoking its device ends the preview", async () => {
  const { chat, port } = await served();
  const [phone, tablet] = [await pairDevice(world()), await pairDevice(world())];
  const open = async ({ token }: { token: string }): Promise<string> =>
    (await world().apiWith(token).servers.open(chat.id, port)).url;
  const link = await open(phone);
  expect(new URL(link).origin).not.toBe(world().url);
  const stranger = new Visitor(link);
  expect((await stranger.get("/", { authorization: `Bearer ${phone.token}` })).status).toBe(401);
  await expect(stranger.socket()).rejects.toThrow("401");

  const [visitor, other] = [await Visitor.enter(link), await Visitor.enter(await open(tablet))];
  expect((await stranger.follow(link)).status).toBe(401);
  const socket = await visitor.socket();
  expect(await echoed(socket, "hello")).toBe("hello");

  const [unused, closed] = [await open(phone), once(socket, "close")];
  await world().api.revokeDevice(phone.deviceId);
  await closed;
  const statuses = await Promise.all([visitor.get("/"), stranger.follow(unused), other.get("/")]);
  expect(statuses.map(({ status }) => status)).toEqual([401, 401, 200]);
});

test("the server sees itself at localhost and never a pass, and cannot act on the app's host", async () => {
  const { chat, port } = await served();
  const { url } = await world().api.servers.open(chat.id, port, { path: "/é?a=1" });
  const visitor = await Visitor.enter(url);
  const origin = new URL(url).origin;
  const headers = {
    origin,
    cookie: `${visitor.cookie}; codetap-preview-9=another; own=1`,
    "x-forwarded-host": "proxy",
  };
  const { json } = await visitor.get("/api/sessions?raw&a=%20b?c", headers, "x".repeat(2_000_000));
  expect(json).toMatchObject({ url: "/api/sessions?raw&a=%20b?c", length: 2_000_000 });
  expect(json).toMatchObject({
    headers: { host: `localhost:${port}`, origin: `http://localhost:${port}`, cookie: "own=1" },
  });
  expect(json).not.toHaveProperty("headers.x-forwarded-host");

  const away = await visitor.get("/away");
  expect(away.headers).toMatchObject({ location: "/there", "set-cookie": ["own=1"] });
  expect(away.headers).not.toHaveProperty("strict-transport-security");
  const foreign = [{ origin: world().url }, { "sec-fetch-site": "same-site", "sec-fetch-mode": "no-cors" }] as Record<
    string,
    string
  >[];
  for (const one of foreign) expect((await visitor.get("/", one)).status).toBe(403);
  expect((await call(world(), "GET /api/requests", { token: ownerToken(world()), headers: { origin } })).status).toBe(
    403,
  );
});

test("it leads only to the session's own ports, or to one that the user names, and no agent opens one", async () => {
  const { chat, port } = await served();
  const { servers } = world().api;
  const foreign = await strangerIn(world());
  expect(await servers.list(chat.id)).toEqual([{ port, command: `node echo-server.mjs ${port}` }]);
  await expect(servers.open(chat.id, foreign)).rejects.toMatchObject({ code: "needs_consent" });
  await expect(servers.stop(chat.id, foreign)).rejects.toMatchObject({ code: "not_found" });
  const named = await Visitor.enter((await printed(world(), ["preview", chat.id, String(foreign)])).trim());
  expect((await named.get("/")).status).toBe(200);
  await expect(servers.open(chat.id, Number(new URL(world().url).port), { named: true })).rejects.toThrow(
    "CodeTap's own",
  );
  await expect(servers.open(chat.id, port, { path: "//elsewhere.example" })).rejects.toMatchObject({
    code: "bad_request",
  });
  const agent = world().apiWith(readFileSync(launchFiles(world())[0]!, "utf8"));
  await expect(agent.servers.open(chat.id, port)).rejects.toMatchObject({ code: "forbidden" });

  // Another program takes the port of a server that has stopped.
  const second = await serve(chat);
  const visitor = await Visitor.enter((await servers.open(chat.id, second)).url);
  expect((await visitor.get("/")).status).toBe(200);
  await servers.stop(chat.id, second);
  await strangerIn(world(), second);
  expect(await visitor.get("/")).toMatchObject({
    status: 502,
    text: expect.stringContaining("None of this session's"),
  });
  expect((await chat.session()).state).toBe("idle");
});

test("a joined machine's server is previewed at the front", async () => {
  const { chat, port } = await served();
  const front = await testWorld({ agents: [] });
  const { id } = await joinWorld(front, world(), "far");
  const device = await pairDevice(front);
  const { servers } = front.apiWith(device.token).on(id);
  expect(await servers.list(chat.id)).toMatchObject([{ port }]);
  await expect(servers.open(chat.id, await strangerIn(world()))).rejects.toMatchObject({ code: "needs_consent" });
  const visitor = await Visitor.enter((await servers.open(chat.id, port)).url);
  expect((await visitor.get("/a", {}, "x".repeat(3_000_000))).json).toMatchObject({ url: "/a", length: 3_000_000 });
  const socket = await visitor.socket();
  expect(await echoed(socket, "y".repeat(500_000))).toHaveLength(500_000);
  const closed = once(socket, "close");
  await front.api.revokeDevice(device.deviceId);
  await closed;
  expect((await visitor.get("/")).status).toBe(401);
});

test("behind a proxy it says what to configure, and then uses that address", async () => {
  const publicUrl = "https://codetap.example.com";
  const own = await testWorld({ agents: ["claude"], config: { publicUrl } });
  const [chat, port, gate] = [await Chat.start(own, "claude"), await strangerIn(own), await freePort()];
  const open = (): ReturnType<typeof call> =>
    call(own, `POST /api/sessions/${chat.id}/servers/${port}/open`, {
      token: ownerToken(own),
      headers: { origin: publicUrl },
      body: { named: true },
    });
  expect((await open()).text).toMatch(/address of its own.*previews.*preview\.codetap\.example\.com/);

  await own.killDaemon();
  own.sandbox.writeFile(
    own.paths.config,
    JSON.stringify({ publicUrl, previews: [{ port: gate, url: "https://see.example.com" }] }),
  );
  await own.startDaemon();
  const { url } = (await open()).json as { url: string };
  expect(new URL(url).origin).toBe("https://see.example.com");
  expect((await (await Visitor.enter(url, gate)).get("/", { origin: "https://see.example.com" })).status).toBe(200);
});

test("under Tailscale it gets a port of its own there, which goes with the daemon", async () => {
  const own = await testWorld({ agents: ["claude"], start: false });
  setTailscale(own, {});
  await printed(own, ["--tailscale"]);
  const [chat, port] = [await Chat.start(own, "claude"), await strangerIn(own)];
  const url = (await printed(own, ["preview", chat.id, String(port)])).trim();
  const { host, hostname, protocol } = new URL(url);
  expect([protocol, hostname, host === hostname]).toEqual(["https:", TAILNET_NAME, false]);
  const proxy = Object.values((await serveStatus(own))!.Foreground!).flatMap(({ Web }) => Web![host] ?? [])[0]!
    .Handlers["/"]!.Proxy!;
  expect((await (await Visitor.enter(url, Number(new URL(proxy).port))).get("/")).status).toBe(200);

  await own.killDaemon();
  await waitFor("Tailscale to forget it", async () => !(await serveStatus(own))?.Foreground);
});
