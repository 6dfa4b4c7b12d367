import { requestTag } from "../../../features/notify/notices.ts";
import type { REQUEST_ROUTES } from "../../../protocol/routes/requests.ts";
import { credentialOf } from "../guard.ts";
import { OK } from "../handlers.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function requestHandlers(services: Services): Handlers<typeof REQUEST_ROUTES> {
  const { core, access, notifier } = services;

  return {
    "GET /api/requests": (request) =>
      core.inbox.list().filter(({ sessionId }) => access.mayReach(credentialOf(request), sessionId)),
    "POST /api/requests/:id/answer": async (request) => {
      const { params, body, credential } = request;
      const answer = (): Promise<void> => core.controls.answer(params.id, body);
      await (credential?.kind === "device"
        ? notifier.answerOn(credential.deviceId, requestTag(params.id), answer)
        : answer());
      return OK;
    },
  };
}
