import { expect, expectTypeOf, test } from "vitest";
import { Api } from "../../../src/clients/api/api.ts";
import type { Call } from "../../../src/clients/api/call.ts";
import { ROUTES } from "../../../src/protocol/routes/table.ts";
import type { RouteKey } from "../../../src/protocol/routes/table.ts";
import type { Session } from "../../../src/protocol/session.ts";
import { routeTable } from "../../support/route-table.ts";

test("the server has the table's routes with their credentials, and no others under /api but the proxy", async () => {
  const served = (await routeTable()).filter(
    ({ name }) => /^(?!HEAD)\w+ \/(api\/|health)/.test(name) && !name.endsWith(" /api/machines/:id/api/*"),
  );
  const rows = Object.entries(ROUTES).map(([name, { takes }]) => [name, takes]);
  expect(Object.fromEntries(served.map(({ name, takes }) => [name, takes]))).toEqual(Object.fromEntries(rows));
});

test("a call encodes its ids, and leaves out what was not given", async () => {
  const sent: unknown[] = [];
  const api = new Api(async (method, path, json) => {
    sent.push([method, path, json]);
    return { status: 200, body: "{}" };
  });
  await api.image("a/b :place", "$&?", 0);
  await api.sessions({ q: "a&b", pinned: false, cursor: undefined });
  await api.on("far away").label("x", { pinned: true });
  expect(sent).toEqual([
    ["GET", "/api/sessions/a%2Fb%20%3Aplace/items/%24%26%3F/images/0", undefined],
    ["GET", "/api/sessions?q=a%26b&pinned=false", undefined],
    ["PATCH", "/api/machines/far%20away/api/sessions/x", '{"pinned":true}'],
  ]);
});

test("a call takes and gives the types of its row", () => {
  const { call }: { call: Call } = new Api(async () => ({ status: 200, body: "{}" }));
  type Label = typeof call<"PATCH /api/sessions/:id">;
  type Parts = Parameters<Label>[1];
  expectTypeOf<ReturnType<Label>>().toEqualTypeOf<Promise<Session>>();
  expectTypeOf<{ params: { id: string }; body: { pinned: true } }>().toExtend<Parts>();
  expectTypeOf<{ body: { pinned: true } }>().not.toExtend<Parts>();
  expectTypeOf<{ params: { id: string } }>().not.toExtend<Parts>();
  expectTypeOf<{ params: { id: string }; body: { pinned: string } }>().not.toExtend<Parts>();
  expectTypeOf<"PUT /api/sessions">().not.toExtend<RouteKey>();
});
