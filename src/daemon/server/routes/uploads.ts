import type { UPLOAD_ROUTES } from "../../../protocol/routes/uploads.ts";
import { OK } from "../handlers.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function uploadHandlers({ core, uploads }: Services): Handlers<typeof UPLOAD_ROUTES> {
  const sessionOf = (id: string): string => core.records.get(id).id;

  return {
    "PUT /api/sessions/:id/uploads/:uploadId": ({ params, query, raw }) =>
      uploads.save(sessionOf(params.id), params.uploadId, query.name, raw),
    "GET /api/sessions/:id/uploads/:uploadId": ({ params }) => uploads.get(sessionOf(params.id), params.uploadId),
    "DELETE /api/sessions/:id/uploads/:uploadId": ({ params }) => {
      uploads.remove(sessionOf(params.id), params.uploadId);
      return OK;
    },
  };
}
