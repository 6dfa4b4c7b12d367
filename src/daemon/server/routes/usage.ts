import type { USAGE_ROUTES } from "../../../protocol/routes/usage.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function usageHandlers({ usage }: Services): Handlers<typeof USAGE_ROUTES> {
  return { "GET /api/usage": ({ query }) => usage.report(query) };
}
