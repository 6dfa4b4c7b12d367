import { randomUUID } from "node:crypto";
import { readMessage } from "../../../core/queue/message-text.ts";
import { sessionsTitled } from "../../../features/switchboard/titles.ts";
import { realFolder } from "../../../platform/folders.ts";
import type { SESSION_ROUTES } from "../../../protocol/routes/sessions.ts";
import { callingSession } from "../caller.ts";
import { credentialOf, reachable } from "../guard.ts";
import { OK } from "../handlers.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function sessionHandlers(services: Services): Handlers<typeof SESSION_ROUTES> {
  const { sessions, catalog, access } = services;
  const { controls, environments, turns, unread } = services.core;

  return {
    "POST /api/sessions/start": async (request) => {
      const body = services.moves.targets.resolve(request.body);
      const { attachments = [], prompt: text = "" } = body;
      if (attachments.length === 0) return sessions.start(body, callingSession(request));
      const id = randomUUID();
      const first = readMessage({ text, as: "text", uploads: await services.uploads.saveAll(id, attachments) }, true);
      return sessions.start(body, callingSession(request), { record: { id }, first, fromUser: true });
    },
    "POST /api/sessions/prepare": ({ body }) => environments.prepare(realFolder(body.cwd)).then(() => OK),
    "POST /api/sessions/resume": ({ body }) => sessions.resume(body),
    "GET /api/active-sessions": (request) =>
      catalog.active(request.query.cwd).filter(({ sessionId }) => access.mayReach(credentialOf(request), sessionId)),
    "GET /api/overview": (request) =>
      catalog.overview(request.query).filter(({ sessionId }) => access.mayReach(credentialOf(request), sessionId)),
    "GET /api/titled-sessions": (request) =>
      sessionsTitled(services.core, request.query.part, (id) => access.mayReach(credentialOf(request), id)),
    "DELETE /api/active-sessions/:id": (request) =>
      sessions.close(reachable(services, request, request.params.id)).then(() => OK),
    "GET /api/sessions/:id": (request) =>
      catalog.session(reachable(services, request, request.params.id, request.query.prefix)),
    "GET /api/sessions/:id/items": (request) => {
      const [id, { at, ...query }] = [reachable(services, request, request.params.id), request.query];
      return at === undefined ? catalog.fullPage(id, query) : catalog.itemsAt(id, at, query.limit);
    },
    "GET /api/sessions/:id/turns": (request) => ({ turns: turns.of(reachable(services, request, request.params.id)) }),
    "POST /api/sessions/:id/read": (request) => {
      const id = reachable(services, request, request.params.id);
      unread.markReadBy(callingSession(request), id, request.body.upTo);
      return catalog.session(id);
    },
    "POST /api/sessions/:id/interrupt": (request) =>
      controls.stop(reachable(services, request, request.params.id)).then(() => OK),
    "GET /api/sessions/:id/choices": async ({ params }) => {
      const choices = await controls.choices(params.id);
      services.models.remember(catalog.session(params.id).adapter, choices.models);
      return choices;
    },
    "PATCH /api/sessions/:id/settings": ({ params, body }) => controls.configure(params.id, body),
    "POST /api/sessions/:id/keys": ({ params, body }) => controls.pressKeys(params.id, body).then(() => OK),
    "GET /api/sessions/:id/attachment": async ({ params }) => {
      await services.moves.settled(services.core.records.get(params.id).id);
      return { command: controls.terminal(params.id).attachCommand };
    },
  };
}
