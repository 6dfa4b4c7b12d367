import type { PROMPT_ROUTES } from "../../protocol/routes/prompts.ts";
import { readMessage } from "../../sessions/outbox.ts";
import { OK } from "../handlers.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function promptHandlers({ core }: Services): Handlers<typeof PROMPT_ROUTES> {
  return {
    "GET /api/prompts": () => core.store.prompts.all(),
    "POST /api/prompts": ({ body }) => core.store.prompts.save(readMessage(body, true).text.trim()),
    "DELETE /api/prompts/:id": ({ params }) => {
      core.store.prompts.remove(params.id);
      return OK;
    },
  };
}
