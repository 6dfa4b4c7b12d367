import { readMessage } from "../../../core/queue/message-text.ts";
import type { PROMPT_ROUTES } from "../../../protocol/routes/prompts.ts";
import { OK } from "../handlers.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function promptHandlers({ prompts }: Services): Handlers<typeof PROMPT_ROUTES> {
  return {
    "GET /api/prompts": () => prompts.all(),
    "POST /api/prompts": ({ body }) => prompts.save(readMessage(body, true).text.trim()),
    "DELETE /api/prompts/:id": ({ params }) => {
      prompts.remove(params.id);
      return OK;
    },
  };
}
