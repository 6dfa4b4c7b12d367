import type { MESSAGE_ROUTES } from "../../../protocol/routes/messages.ts";
import { byDeparture } from "../../../protocol/state.ts";
import { credentialOf, reachable } from "../guard.ts";
import { OK } from "../handlers.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function messageHandlers(services: Services): Handlers<typeof MESSAGE_ROUTES> {
  const { sessions, uploads, core } = services;
  const { outbox, queue, controls, outcomes } = core;
  const sessionOf = (id: string): string => core.records.get(id).id;

  return {
    "POST /api/sessions/:id/messages": async (request) => {
      const { body } = request;
      const sessionId = reachable(services, request, request.params.id);
      const carried = body.uploads?.map((id) => uploads.get(sessionId, id));
      const fromUser = credentialOf(request).kind !== "launch";
      return outbox.describe(await sessions.send(sessionId, { ...body, uploads: carried }, fromUser));
    },
    "GET /api/sessions/:id/messages": (request) =>
      outbox
        .unsettled(reachable(services, request, request.params.id))
        .map((message) => outbox.describe(message))
        .toSorted(byDeparture),
    "GET /api/sessions/:id/messages/:messageId": (request) =>
      outbox.describe(outbox.get(reachable(services, request, request.params.id), request.params.messageId)),
    "GET /api/sessions/:id/messages/:messageId/outcome": (request) =>
      outcomes.withItems(reachable(services, request, request.params.id), request.params.messageId),
    "PUT /api/sessions/:id/messages/:messageId/edit": ({ params: { id, messageId } }) =>
      outbox.describe(queue.beginEdit(sessionOf(id), messageId)),
    "DELETE /api/sessions/:id/messages/:messageId/edit": ({ params: { id, messageId } }) =>
      outbox.describe(queue.keepAsItIs(sessionOf(id), messageId)),
    "PATCH /api/sessions/:id/messages/:messageId": ({ params: { id, messageId }, body }) =>
      outbox.describe(queue.edit(sessionOf(id), messageId, body.text, body.sendAt)),
    "DELETE /api/sessions/:id/messages/:messageId": ({ params: { id, messageId } }) =>
      outbox.describe(queue.cancel(sessionOf(id), messageId)),
    "POST /api/sessions/:id/messages/:messageId/send": async ({ params: { id, messageId } }) =>
      outbox.describe(await controls.sendNow(id, messageId)),
    "POST /api/sessions/:id/release": ({ params }) => controls.releaseQueue(params.id).then(() => OK),
  };
}
