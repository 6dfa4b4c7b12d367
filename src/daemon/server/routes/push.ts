import type { FastifyRequest } from "fastify";
import type { PUSH_ROUTES } from "../../../protocol/routes/push.ts";
import { credentialOf } from "../guard.ts";
import { OK } from "../handlers.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function pushHandlers({ notifier }: Services): Handlers<typeof PUSH_ROUTES> {
  const { subscribers } = notifier;

  return {
    "GET /api/push": (request) => subscribers.status(deviceOf(request)),
    "PUT /api/push": (request) => {
      subscribers.update(deviceOf(request), request.body);
      notifier.offerStanding();
      return subscribers.status(deviceOf(request));
    },
    "DELETE /api/push": (request) => {
      subscribers.table.remove(deviceOf(request));
      return subscribers.status(deviceOf(request));
    },
    "POST /api/push/test": (request) => notifier.test(deviceOf(request)).then(() => OK),
  };
}

function deviceOf(request: FastifyRequest): string {
  const credential = credentialOf(request);
  if (credential.kind !== "device") throw new Error("The route takes only a device");
  return credential.deviceId;
}
