import type { REVIEW_ROUTES } from "../../../protocol/routes/reviews.ts";
import { callingSession } from "../caller.ts";
import { reachable } from "../guard.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function reviewHandlers(services: Services): Handlers<typeof REVIEW_ROUTES> {
  const { reviews } = services;

  return {
    "POST /api/sessions/:id/reviews": (request) => {
      const askedBy = callingSession(request);
      return reviews.start(reachable(services, request, request.params.id), request.body, askedBy);
    },
    "GET /api/sessions/:id/reviews": (request) => reviews.of(reachable(services, request, request.params.id)),
    "GET /api/reviews/:id": (request) => reviews.get(reachable(services, request, request.params.id)),
    "POST /api/reviews/:id/send": ({ params }) => reviews.sendBack(params.id),
  };
}
