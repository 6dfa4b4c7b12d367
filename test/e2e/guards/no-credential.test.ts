import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { listFolder } from "../../../src/platform/files.ts";
import { Chat } from "../../support/chat.ts";
import { REPOSITORY } from "../../support/programs.ts";
import { type Route, routeTable } from "../../support/route-table.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { call, type CallOptions, launchFiles, openStream, ownerToken, pairDevice, WAYS } from "../../support/wire.ts";

const world = sharedWorld({ agents: ["claude"], config: { allowedHosts: ["Desk.example"] } });
const routes = await routeTable();
const guarded = routes.filter(({ takes }) => takes !== "anyone");
const tokens: Record<string, string> = {};

beforeAll(async () => {
  await Chat.start(world(), "claude");
  tokens.owner = ownerToken(world());
  tokens.device = (await pairDevice(world())).token;
  tokens.launch = readFileSync(launchFiles(world())[0]!, "utf8");
});

/** The routes that do not answer with this status, each with the one it gave. */
async function otherThan(status: number, walked: Route[], options: CallOptions, query = ""): Promise<string[]> {
  expect(walked.length).toBeGreaterThan(0);
  const others = [];
  for (const { name } of walked) {
    const reply = await call(world(), name.replace(/:\w+|\*/g, "x") + query, options);
    if (reply.status !== status) others.push(`${name}: ${reply.status}`);
  }
  return others;
}

function names(wanted: (route: Route) => boolean): string[] {
  return routes.filter((route) => wanted(route) && !route.name.startsWith("HEAD")).map(({ name }) => name);
}

test("only health, sign-in and the app's own files are open to anyone", () => {
  const files = listFolder(join(REPOSITORY, "dist", "web")).map((name) => `GET /${name}`);
  expect(names(({ name, takes }) => takes === "anyone" && !files.includes(name))).toEqual([
    "GET /health",
    "GET /api/auth/login",
    "POST /api/auth/login",
    "POST /api/auth/pair",
    ...[
      "GET /",
      "GET /pair",
      "GET /new",
      "GET /settings",
      "GET /usage",
      "GET /s/*",
      "GET /specs",
      "GET /specs/*",
      "GET /tasks",
      "GET /tasks/*",
      "GET /m/*",
      "GET /ca.crt",
      "GET /assets/:file",
    ],
  ]);
});

test("an agent can change things only by starting, forking, reading, messaging, stopping, trimming and closing sessions, and by its hooks, tools and runs", () => {
  expect(names(({ name, takes }) => takes.includes("launch") && !name.startsWith("GET"))).toEqual([
    "POST /api/sessions/start",
    "DELETE /api/active-sessions/:id",
    "POST /api/sessions/:id/read",
    "POST /api/sessions/:id/interrupt",
    "POST /api/sessions/:id/messages",
    "POST /api/specs",
    "PATCH /api/specs/:id",
    "POST /api/specs/:id/check",
    "POST /api/specs/:id/describe",
    "POST /api/sessions/:id/reviews",
    "POST /api/sessions/:id/fork",
    "POST /api/tasks",
    "POST /api/tasks/:id/retry",
    "POST /api/tasks/:id/stop",
    "DELETE /api/tasks/:id",
    "POST /api/races",
    "POST /api/sessions/:id/trim",
    "POST /api/hooks/:name",
    "POST /api/tools/:name",
    "POST /api/guard",
    "POST /api/runs",
    "DELETE /api/runs/:id",
    "POST /api/runs/:id/calls/:callId",
  ]);
});

describe.each(WAYS)("over %s", (via) => {
  const proxied = { "x-forwarded-for": "127.0.0.1", "x-real-ip": "127.0.0.1", forwarded: "for=127.0.0.1" };
  const withoutCredential = (): [string, CallOptions, string?][] => [
    ["nothing", {}],
    ["an empty token", { token: "" }],
    ["a wrong token", { token: "0".repeat(64) }],
    ["proxy headers", { headers: proxied }],
    ["a cookie", { headers: { cookie: `token=${tokens.device}; codetap=${tokens.device}` } }],
    ["a token in the URL", {}, `?token=${tokens.device}&access_token=${tokens.device}`],
  ];
  const fromElsewhere: Record<string, string>[] = [
    { origin: "http://other.example" },
    { origin: "http://localhost:5173" },
    { origin: "null" },
    { host: "other.example" },
    { host: "127.0.0.1.other.example" },
    { host: "other.example", origin: "http://other.example", "x-forwarded-host": "localhost" },
  ];

  test("every other route refuses a request with no credential", async () => {
    for (const [what, options, query] of withoutCredential()) {
      expect(await otherThan(401, guarded, { via, ...options }, query), what).toEqual([]);
    }
  });

  test("every route refuses a foreign Origin and an unknown Host, whatever the token", async () => {
    for (const headers of fromElsewhere) {
      expect(await otherThan(403, routes, { via, token: tokens.owner, headers }), JSON.stringify(headers)).toEqual([]);
    }
  });

  test.each(["owner", "device", "launch"])("a route that does not declare the %s refuses that token", async (kind) => {
    const others = guarded.filter(({ takes }) => !takes.includes(kind));
    expect(await otherThan(403, others, { via, token: tokens[kind] })).toEqual([]);
    expect((await call(world(), "GET /api/requests", { via, token: tokens[kind] })).status).toBe(200);
  });

  test("the WebSocket refuses the same, and takes a token as a header or a subprotocol", async () => {
    for (const [what, options, query] of withoutCredential()) {
      await expect(openStream(world(), { via, query, ...options }), what).rejects.toThrow("HTTP 401");
    }
    for (const headers of fromElsewhere) {
      await expect(openStream(world(), { via, token: tokens.owner, headers })).rejects.toThrow("HTTP 403");
    }
    for (const options of [{ token: tokens.device }, { protocols: ["codetap", `bearer.${tokens.device}`] }]) {
      expect((await openStream(world(), { via, ...options })).frames[0]?.type).toBe("snapshot");
    }
  });
});

test("takes its own origin, and a name from allowedHosts", async () => {
  for (const host of [new URL(world().url).host, "desk.example", "[::1]:3456"]) {
    const headers = { host, origin: `http://${host}` };
    expect((await call(world(), "GET /api/devices", { token: tokens.device, headers })).status, host).toBe(200);
  }
  const { json } = await call(world(), "GET /health", { headers: { host: "other.example" } });
  expect(json).toEqual({ code: "forbidden", error: expect.stringContaining("add it to allowedHosts") });
});

test("serves no file from outside the app's folder", async () => {
  for (const path of ["/assets/..%2f..%2fcodetap.js", "/assets/../../codetap.js", "/codetap.js", "/assets/%00"]) {
    expect([400, 404], path).toContain((await call(world(), `GET ${path}`)).status);
  }
});

test("sets a strict content policy on the app and on errors, and no cookie or CORS header", async () => {
  for (const [path, status] of Object.entries({ "/": 200, "/api/devices": 401, "/nothing": 404 })) {
    const reply = await call(world(), `GET ${path}`);
    expect(reply.status).toBe(status);
    expect(reply.headers["content-security-policy"]).toMatch(/script-src 'self';.*img-src 'self' data: blob:;/);
    expect(reply.headers["x-content-type-options"]).toBe("nosniff");
    expect(Object.keys(reply.headers).filter((name) => /^(set-cookie|access-control)/.test(name))).toEqual([]);
  }
});
