import { Readable } from "node:stream";
import { z } from "zod";
import { HistoryStatus, Labels, Picture } from "../../protocol/history.ts";
import { Item, Timeline } from "../../protocol/item.ts";
import { Session, SessionPage } from "../../protocol/session.ts";
import { reachable, USER, USER_OR_AGENT } from "../guard.ts";
import { Failure, IdParams, Limit, OK, Ok, replies, Text } from "../services.ts";
import type { App, Services } from "../services.ts";

const Flag = z.stringbool().optional();
const Place = IdParams.extend({ place: z.string() });
const NamesSession = z.object({ sessionId: z.string() });

export function historyRoutes(app: App, services: Services): void {
  const { history } = services;

  app.addHook("preHandler", async ({ routeOptions, params, body }) => {
    if (!routeOptions.url?.startsWith("/api/sessions/")) return;
    const id = IdParams.safeParse(params).data?.id ?? NamesSession.safeParse(body).data?.sessionId;
    if (id) await history.expect(id);
  });

  app.get("/api/sessions", {
    config: USER,
    schema: {
      summary: "Live and saved sessions, newest first; with `q`, those that hold its words",
      querystring: z.object({
        adapter: Text,
        cwd: Text,
        q: Text,
        pinned: Flag,
        archived: Flag,
        limit: Limit,
        cursor: Text,
      }),
      response: replies(SessionPage),
    },
    handler: ({ query }) => history.list(query),
  });

  app.get("/api/history", {
    config: USER,
    schema: {
      summary: "How far the index is; with `wait`, once the list or the search has caught up",
      querystring: z.object({ wait: z.enum(["listed", "indexed"]).optional() }),
      response: replies(HistoryStatus),
    },
    handler: ({ query }) => history.status(query.wait),
  });

  app.patch("/api/sessions/:id", {
    config: USER,
    schema: { summary: "Rename, pin or archive", params: IdParams, body: Labels, response: replies(Session) },
    handler: ({ params, body }) => history.label(params.id, body),
  });

  app.delete("/api/sessions/:id", {
    config: USER,
    schema: {
      summary: "Delete a conversation of which CodeTap has the only copy",
      params: IdParams,
      response: replies(Ok),
    },
    handler: ({ params }) => history.keeper.delete(services.core.records.get(params.id).id).then(() => OK),
  });

  app.get("/api/sessions/:id/items/:place", {
    config: USER_OR_AGENT,
    schema: { summary: "One item, with nothing cut", params: Place, response: replies(Item) },
    handler: (request) => history.reading.item(reachable(services, request, request.params.id), request.params.place),
  });

  app.get("/api/sessions/:id/items/:place/images/:index", {
    config: USER,
    schema: {
      summary: "One of an item's pictures",
      params: Place.extend({ index: z.coerce.number().int().min(0) }),
      response: replies(Picture),
    },
    handler: ({ params }) => history.reading.image(params.id, params.place, params.index),
  });

  app.get("/api/sessions/:id/items/:place/items", {
    config: USER_OR_AGENT,
    schema: {
      summary: "The steps of the subagent that a call started",
      params: Place,
      querystring: z.object({ limit: Limit, before: Text }),
      response: replies(Timeline),
    },
    handler: (request) =>
      history.reading.subagentItems(
        reachable(services, request, request.params.id),
        request.params.place,
        request.query,
      ),
  });

  app.get("/api/sessions/:id/export", {
    config: USER,
    schema: {
      summary: "The whole conversation as Markdown",
      params: IdParams,
      response: { 200: z.unknown(), default: Failure },
    },
    handler({ params }, reply) {
      const markdown = Readable.from(history.reading.export(params.id), { objectMode: false });
      return reply.type("text/markdown; charset=utf-8").send(markdown);
    },
  });
}
