import type { SHELL_ROUTES } from "../../../protocol/routes/shells.ts";
import { type Handlers, OK } from "../handlers.ts";
import type { Services } from "../services.ts";

export function shellHandlers({ shells }: Services): Handlers<typeof SHELL_ROUTES> {
  return {
    "POST /api/sessions/:id/shell": ({ params }) => shells.open(params.id).then(() => OK),
    "POST /api/sessions/:id/shell/keys": ({ params, body }) => shells.press(params.id, body).then(() => OK),
    "GET /api/sessions/:id/shell/output": async ({ params }) => ({ text: await shells.lastOutput(params.id) }),
    "DELETE /api/sessions/:id/shell": ({ params }) => shells.close(params.id).then(() => OK),
  };
}
