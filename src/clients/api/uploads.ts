import { urlOf } from "./call.ts";
import type { Call } from "./call.ts";

export type UploadsApi = ReturnType<typeof uploadsApi>;

/** Where to PUT a file's bytes. A `Transport` carries only JSON, and tells no progress. */
export function uploadUrl(id: string, uploadId: string, name?: string): string {
  return urlOf("PUT /api/sessions/:id/uploads/:uploadId", { params: { id, uploadId }, query: { name } });
}

export const uploadsApi = (call: Call) => ({
  get: (id: string, uploadId: string) => call("GET /api/sessions/:id/uploads/:uploadId", { params: { id, uploadId } }),
  remove: (id: string, uploadId: string) =>
    call("DELETE /api/sessions/:id/uploads/:uploadId", { params: { id, uploadId } }),
});
