import type { SHIPPING_ROUTES } from "../../../protocol/routes/shipping.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function shippingHandlers({ core, shipping, pullRequests }: Services): Handlers<typeof SHIPPING_ROUTES> {
  return {
    "GET /api/sessions/:id/branch": ({ params }) => shipping.status(params.id),
    "POST /api/sessions/:id/branch": ({ params, body }) => shipping.newBranch(params.id, body.name),
    "POST /api/sessions/:id/branch/fetch": ({ params }) => shipping.fetch(params.id),
    "POST /api/sessions/:id/branch/push": ({ params, body }) => shipping.push(params.id, body),
    "GET /api/sessions/:id/pull-requests": ({ params }) => pullRequests.of(core.records.get(params.id).id),
    "POST /api/sessions/:id/pull-requests": ({ params, body }) => shipping.openPullRequest(params.id, body),
    "POST /api/sessions/:id/pull-requests/refresh": ({ params }) => shipping.refreshPullRequests(params.id),
    "POST /api/sessions/:id/pull-requests/:number/send": ({ params, body }) =>
      pullRequests.send(core.records.get(params.id).id, params.number, body),
  };
}
