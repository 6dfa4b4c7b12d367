import { z } from "zod";
import { UPLOAD_LIMIT_MB } from "../upload-rules.ts";
import { Upload, UploadId } from "../upload.ts";
import { Ok, USER } from "./route.ts";
import type { Table } from "./route.ts";

const params = z.object({ uploadId: UploadId });

export const UPLOAD_ROUTES = {
  "PUT /api/sessions/:id/uploads/:uploadId": {
    summary: `Upload a PNG, JPEG, WebP or PDF of up to ${UPLOAD_LIMIT_MB} MB as the body, for a message to carry`,
    takes: USER,
    params,
    query: z.object({ name: z.string().max(500).default("file") }),
    bodySize: "stream",
    reply: Upload,
  },
  "GET /api/sessions/:id/uploads/:uploadId": {
    summary: "An upload's name, type and size, once it is whole",
    takes: USER,
    params,
    reply: Upload,
  },
  "DELETE /api/sessions/:id/uploads/:uploadId": { summary: "Remove an upload", takes: USER, params, reply: Ok },
} satisfies Table;
