import { Readable } from "node:stream";
import { z } from "zod";
import { untrimmed } from "../../../features/trim/untrimmed.ts";
import type { HISTORY_ROUTES } from "../../../protocol/routes/history.ts";
import { reachable } from "../guard.ts";
import { OK } from "../handlers.ts";
import type { Handlers } from "../handlers.ts";
import type { App, Services } from "../services.ts";

const HasId = z.object({ id: z.string() });
const NamesSession = z.object({ sessionId: z.string() });

export function historyHandlers(services: Services): Handlers<typeof HISTORY_ROUTES> {
  const { history } = services;

  return {
    "GET /api/sessions": ({ query }) => history.list(query),
    "GET /api/history": ({ query }) => history.status(query.wait),
    "PATCH /api/sessions/:id": ({ params, body }) => history.label(params.id, body),
    "DELETE /api/sessions/:id": ({ params }) =>
      history.keeper.delete(services.core.records.get(params.id).id).then(() => OK),
    "GET /api/sessions/:id/items/:place": (request) =>
      history.reading.item(reachable(services, request, request.params.id), request.params.place),
    "GET /api/sessions/:id/items/:place/images/:index": ({ params }) =>
      history.reading.image(params.id, params.place, params.index),
    "GET /api/sessions/:id/items/:place/items": (request) =>
      history.reading.subagentItems(
        reachable(services, request, request.params.id),
        request.params.place,
        request.query,
      ),
    "GET /api/sessions/:id/export": ({ params }, reply) => {
      const parts = history.reading.export(params.id, (id, format) => untrimmed(services.core, id, format));
      const markdown = Readable.from(parts, { objectMode: false });
      return reply.type("text/markdown; charset=utf-8").send(markdown);
    },
  };
}

/** A session that a request names may be one that an agent has only just saved, so the index looks for it first. */
export function expectSessions(app: App, { history }: Services): void {
  app.addHook("preHandler", async ({ routeOptions, params, body }) => {
    if (!routeOptions.url?.startsWith("/api/sessions/")) return;
    const id = HasId.safeParse(params).data?.id ?? NamesSession.safeParse(body).data?.sessionId;
    if (id) await history.expect(id);
  });
}
