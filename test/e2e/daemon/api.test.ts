// The routes of the public surface: their shapes, and their answers to bad input.
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { z } from "zod";
import type { SessionQuery } from "../../../src/clients/api/api.ts";
import { PROTOCOL } from "../../../src/protocol/events.ts";
import { Chat } from "../../support/chat.ts";
import { expectNoAgent } from "../../support/commands.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { call, openStream, ownerToken, type Reply } from "../../support/wire.ts";
import { waitFor } from "../../support/world.ts";

const world = sharedWorld({ agents: ["claude", "codex"], env: { CODETAP_PASSWORD: "made-up" } });
const ask = (route: string, body?: unknown, headers?: Record<string, string>): Promise<Reply> =>
  call(world(), route, { token: ownerToken(world()), body, headers });

test("the OpenAPI document has every route of the public surface, and no dangling reference", async () => {
  const { text, json } = await ask("GET /api/openapi.json");
  const { paths, components } = json as { paths: Record<string, object>; components: { schemas: object } };
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
  );
  const surface = [
    ...["GET /health", "POST /api/auth/login", "GET /api/adapters", "GET /api/events"],
    ...["POST /api/sessions/start", "POST /api/sessions/resume", "GET /api/sessions"],
    ...["GET /api/active-sessions", "DELETE /api/active-sessions/{id}"],
    ...["GET /api/sessions/{id}/items", "POST /api/sessions/{id}/messages", "POST /api/sessions/{id}/interrupt"],
    ...["GET /api/requests", "POST /api/requests/{id}/answer"],
  ];
  expect(surface.filter((route) => !routes.includes(route))).toEqual([]);
  const named = [...text.matchAll(/"\$ref":"(?:#\/components\/schemas\/)?([^"]+)"/g)].map(([, name]) => name!);
  expect(named).toContain("Session");
  expect(named.filter((name) => !(name in components.schemas))).toEqual([]);
});

describe("bad input gets its status, the cause and the fix, and starts nothing", () => {
  const START = "POST /api/sessions/start";

  test.each<[string, string, unknown, number, RegExp]>([
    ["an unknown adapter", START, { cwd: "~", adapter: "x" }, 400, /no adapter "x". Choose one of: claude, /],
    ["a missing adapter", START, { cwd: "~", adapter: "gemini" }, 503, /not found.*npm install -g @google/],
    ["a missing folder", START, { cwd: "~/gone" }, 400, /gone does not exist. Choose another/],
    ["a file for a folder", START, { cwd: "~/.profile" }, 400, /is a file/],
    ["a relative folder", START, { cwd: "src" }, 400, /not a full path/],
    ["an unknown mode", START, { cwd: "~", permissionMode: "x" }, 400, /no mode "x". Choose one of: plan/],
    ["an option for a model", START, { cwd: "~", model: "--help" }, 400, /model: must be one word/],
    ["a missing field", START, {}, 400, /cwd: .*expected string/],
    ["no body", START, undefined, 400, /body: .*expected object/],
    ["broken JSON", START, '{"cwd":', 400, /not valid JSON/],
    ["a huge body", "POST /api/auth/login", { password: "x".repeat(20_000) }, 413, /too large. Send less/],
    [
      "an unknown session to resume",
      "POST /api/sessions/resume",
      { sessionId: "x" },
      404,
      /no session "x".*codetap history/,
    ],
    ["an unknown session to close", "DELETE /api/active-sessions/x", undefined, 404, /no session "x"/],
    ["an unknown session to read", "GET /api/sessions/x/items", undefined, 404, /no session "x"/],
    ["an unknown session to stop", "POST /api/sessions/x/interrupt", undefined, 404, /no session "x"/],
    ["an unknown session to tell", "POST /api/sessions/x/messages", { id: "1", text: "a" }, 404, /no session "x"/],
    ["an empty message", "POST /api/sessions/x/messages", { id: "1", text: " " }, 400, /text: must not be empty/],
    ["an unknown request", "POST /api/requests/x/answer", { option: "allow" }, 404, /no request "x".*codetap inbox/],
    ["an unknown filter", "GET /api/sessions?adapter=x", undefined, 400, /no adapter "x"/],
    ["a bad limit", "GET /api/sessions?limit=0", undefined, 400, /limit: /],
    ["a bad cursor", "GET /api/sessions?cursor=x", undefined, 400, /cursor is not one of ours/],
    ["a malformed URL", "GET /api/sessions/%zz", undefined, 400, /Percent-encode/],
    ["an unknown route", "PUT /api/sessions", undefined, 404, /no such PUT route.*openapi.json/],
    ["a WebSocket with no upgrade", "GET /api/events", undefined, 400, /Connect with an upgrade/],
  ])("%s", async (_, route, body, status, error) => {
    expect(await ask(route, body)).toMatchObject({
      status,
      json: { error: expect.stringMatching(error), code: expect.any(String) },
    });
    await expectNoAgent(world());
    expect((await world().api.sessions()).total).toBe(0);
  });

  test("a form for JSON", async () => {
    const reply = await ask(START, "cwd=~", { "content-type": "application/x-www-form-urlencoded" });
    expect(reply).toMatchObject({ status: 400, json: { error: expect.stringContaining("application/json") } });
  });
});

describe("with sessions", () => {
  let [apple, pear, plum]: Chat[] = [];
  const ids = async (query: SessionQuery): Promise<string[]> =>
    (await world().api.sessions(query)).sessions.map(({ sessionId }) => sessionId);

  beforeAll(async () => {
    apple = await Chat.start(world(), "claude");
    await apple.say("Apple");
    await apple.close();
    world().sandbox.makeFolder(join(apple.cwd, "inside"));
    pear = await Chat.start(world(), "codex", { cwd: join(apple.cwd, "inside") });
    await pear.say("Pear");
    plum = await Chat.start(world(), "claude");
    await plum.say("Plum 100%");
  });

  test("health, sign-in, adapters and sessions have their shapes", async () => {
    const [text, maybe] = [z.string(), z.string().nullable()];
    const shape = async (route: string, schema: z.ZodType): Promise<unknown> => schema.parse((await ask(route)).json);
    await shape("GET /health", z.strictObject({ ok: z.literal(true), version: text.regex(/^\d+\.\d+\.\d+/) }));
    const adapter = { id: text, displayName: text, available: z.boolean(), version: maybe, capabilities: z.object() };
    await shape("GET /api/adapters", z.array(z.object(adapter)).length(3));
    const session = z.object({
      sessionId: text,
      conversationId: text,
      adapter: text,
      cwd: text,
      title: text,
      firstPrompt: text,
      model: text,
      lastModified: z.number(),
      state: z.enum(["idle", "saved"]),
    });
    await shape("GET /api/active-sessions", z.array(session.extend({ pid: z.number() })).length(2));
    const page = { sessions: z.array(session), total: z.literal(3), cursor: z.null(), indexing: z.literal(false) };
    await waitFor("the index to catch up", async () => !(await world().api.history("indexed")).indexing);
    await shape("GET /api/sessions", z.object(page));
    const { token } = await world().apiWith().login("made-up");
    expect(await world().apiWith(token).requests()).toEqual([]);
  });

  test("the list has live and saved sessions, newest first, in pages", async () => {
    const first = await world().api.sessions({ limit: 2 });
    const second = await world().api.sessions({ limit: 2, cursor: first.cursor! });
    expect(first).toMatchObject({ total: 3, sessions: [{ sessionId: plum!.id }, { sessionId: pear!.id }] });
    expect(second).toMatchObject({ total: 3, sessions: [{ sessionId: apple!.id, state: "saved" }], cursor: null });
  });

  test("the list filters by adapter, project and words", async () => {
    expect(await ids({ adapter: "claude" })).toEqual([plum!.id, apple!.id]);
    expect(await ids({ cwd: apple!.cwd })).toEqual([pear!.id, apple!.id]);
    expect(await ids({ q: "aPPLE" })).toEqual([apple!.id]);
    expect(await ids({ q: "%" })).toEqual([plum!.id]);
    expect(await world().api.sessions({ adapter: "codex", q: "apple" })).toMatchObject({ sessions: [], total: 0 });
    expect(await ids({ adapter: "", cwd: "", q: "", cursor: "" })).toHaveLength(3);
  });

  test("items come newest page first, live and saved, by either id", async () => {
    for (const [chat, word] of [
      [apple!, "Apple"],
      [pear!, "Pear"],
    ] as const) {
      const id = (await chat.session()).conversationId!;
      const newest = await world().api.items(id, { limit: 1 });
      expect(newest.items).toMatchObject([{ id: expect.any(String), kind: "assistant", text: word }]);
      const before = await world().api.items(id, { before: newest.before! });
      expect(before).toMatchObject({ items: [{ kind: "user", text: `say:${word}` }], before: null });
    }
  });

  test("the same start id gives the same session, and the same message id one turn", async () => {
    const body = { cwd: await world().project(), id: "once" };
    const [one, two] = await Promise.all([world().api.start(body), world().api.start(body)]);
    expect(two.sessionId).toBe(one.sessionId);
    const chat = new Chat(world(), one.sessionId, body.cwd);
    const send = (text: string): Promise<unknown> => world().api.send(chat.id, { id: "m", text });
    expect(await send("say:first")).toMatchObject({ id: "m", state: "queued" });
    await chat.replied("first");
    expect(await send("say:second")).toMatchObject({ id: "m", state: "delivered" });
    await chat.say("third");
    expect(await chat.texts("user")).toEqual(["say:first", "say:third"]);
    await chat.close();
  });

  test("the WebSocket opens with protocol, epoch and seq, counts up by one, and passes over junk", async () => {
    const stream = await openStream(world(), { token: ownerToken(world()) });
    const epoch = expect.any(String);
    expect(stream.frames[0]).toMatchObject({ protocol: PROTOCOL, epoch, seq: 0, sessions: [{}, {}] });
    for (const junk of ["{", "null", '{"type":"later"}', '{"type":"watch","sessionIds":["x"]}']) stream.send(junk);
    stream.send({ type: "watch", sessionIds: [pear!.id] });
    await waitFor("the timeline", () => stream.frames.some(({ type }) => type === "timeline"));
    await plum!.say("unwatched");
    await pear!.say("watched");
    const items = (): string => JSON.stringify(stream.frames.filter(({ type }) => type.startsWith("item.")));
    await waitFor("the reply", () => items().includes('"watched"'));
    expect(items()).not.toContain("unwatched");
    expect(stream.frames.map(({ seq }) => seq)).toEqual([...stream.frames.keys()]);

    await world().killDaemon();
    await world().startDaemon();
    const [next] = (await openStream(world(), { token: ownerToken(world()) })).frames;
    expect(next).toMatchObject({ epoch, sessions: [{}, {}] });
    expect(next).not.toMatchObject({ epoch: (stream.frames[0] as { epoch: string }).epoch });
  });
});
