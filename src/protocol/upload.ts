import { z } from "zod";
import { UPLOADS_PER_MESSAGE } from "./upload-rules.ts";

export const UploadId = z.string().regex(/^[\w-]{1,64}$/, "must be up to 64 letters, digits, - or _");

/** A picture or PDF that a message can carry. */
export const Upload = z
  .object({ id: UploadId, name: z.string(), mediaType: z.string(), size: z.number() })
  .meta({ id: "Upload" });
export type Upload = z.infer<typeof Upload>;

/** A file that travels in a body, for something that has no session yet. */
export const NewFile = z.object({ name: z.string().min(1).max(500), base64: z.string() });
export type NewFile = z.infer<typeof NewFile>;
export const NewFiles = z.array(NewFile).max(UPLOADS_PER_MESSAGE);

/** An upload as the daemon holds it. Its paths never go to a client. */
export interface StoredUpload extends Upload {
  path: string;
  /** A file with a PDF's text, if it has any. */
  textPath?: string;
}
