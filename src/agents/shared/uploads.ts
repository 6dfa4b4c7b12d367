import { fileNote } from "../../protocol/upload-rules.ts";
import type { StoredUpload } from "../../protocol/upload.ts";
import type { MessageContent } from "../adapter.ts";

/**
 * Splits a message for an agent that takes pictures with a prompt, but must be told to read documents. With `pdfAs` set
 * to `text`, the agent is pointed to a PDF's extracted text.
 */
export function splitUploads(
  { text, uploads = [] }: MessageContent,
  pdfAs: "pdf" | "text",
): { text: string; pictures: string[] } {
  const isDocument = ({ mediaType }: StoredUpload): boolean => !mediaType.startsWith("image/");
  const documents = uploads.filter(isDocument).map(({ path, textPath }) => (pdfAs === "text" && textPath) || path);
  return {
    text: withNotes(text, documents),
    pictures: uploads.filter((upload) => !isDocument(upload)).map(({ path }) => path),
  };
}

export function withNotes(text: string, paths: string[]): string {
  return paths.length === 0 ? text : `${text.trimEnd()}\n\n${paths.map(fileNote).join("\n")}`.replace(/^\n+/, "");
}
