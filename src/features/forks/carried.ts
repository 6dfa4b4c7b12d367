import fs from "node:fs";
import { basename } from "node:path";
import { Readable } from "node:stream";
import type { ConversationFile } from "../../agents/conversation/format.ts";
import { readEntries } from "../../agents/conversation/page.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { notedFiles } from "../../protocol/upload-rules.ts";
import type { StoredUpload } from "../../protocol/upload.ts";
import type { Uploads } from "../uploads/uploads.ts";

/** Makes the pictures and PDFs of the prompt at `place` uploads of another session. */
export async function carryUploads(
  uploads: Uploads,
  { format, path }: ConversationFile,
  place: string,
  sessionId: string,
): Promise<StoredUpload[]> {
  const [entry] = (await readEntries(format, path, { limit: 1, around: place, detail: "whole" })).entries;
  if (entry?.item.kind !== "user") return [];
  // An agent that cannot read a PDF was pointed to the text that lies beside it.
  const noted = notedFiles(entry.item.text).map((file) => ({ path: file.replace(/\.pdf\.txt$/, ".pdf") }));
  const carried: StoredUpload[] = [];
  for (const [index, file] of [...(entry.images ?? []), ...noted].entries()) {
    const name = "path" in file ? basename(file.path) : "picture";
    if ("path" in file && !fs.statSync(file.path, { throwIfNoEntry: false })?.isFile())
      throw new CodeTapError("not_found", `The prompt's file "${name}" is gone. Send the prompt without its files.`);
    const bytes = "path" in file ? fs.createReadStream(file.path) : Readable.from(Buffer.from(file.base64, "base64"));
    carried.push(await uploads.save(sessionId, `again-${index}`, name, bytes));
  }
  return carried;
}
