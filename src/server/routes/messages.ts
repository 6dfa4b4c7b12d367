import type { MESSAGE_ROUTES } from "../../protocol/routes/messages.ts";
import { credentialOf, reachable } from "../guard.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function messageHandlers(services: Services): Handlers<typeof MESSAGE_ROUTES> {
  const { sessions, uploads, core } = services;
  const sessionOf = (id: string): string => core.records.get(id).id;

  return {
    "POST /api/sessions/:id/messages": (request) => {
      const { body } = request;
      const sessionId = reachable(services, request, request.params.id);
      const carried = body.uploads?.map((id) => uploads.get(sessionId, id));
      return sessions.send(sessionId, { ...body, uploads: carried }, credentialOf(request).kind !== "launch");
    },
    "GET /api/sessions/:id/messages/:messageId": (request) =>
      core.outbox.get(reachable(services, request, request.params.id), request.params.messageId),
    "PATCH /api/sessions/:id/messages/:messageId": ({ params: { id, messageId }, body }) =>
      core.outbox.edit(sessionOf(id), messageId, body.text),
    "DELETE /api/sessions/:id/messages/:messageId": ({ params: { id, messageId } }) =>
      core.outbox.cancel(sessionOf(id), messageId),
    "POST /api/sessions/:id/messages/:messageId/send": ({ params: { id, messageId } }) =>
      sessions.sendNow(id, messageId),
  };
}
