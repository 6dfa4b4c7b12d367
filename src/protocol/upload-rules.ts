// Apart from the schemas, so that the app can use these without loading zod.
import { CodeTapError } from "./errors.ts";
import { escapeMentions } from "./text.ts";

/** A file travels in every later model request, a third larger, and the Gemini API may refuse one of over 20 MB. */
export const UPLOAD_LIMIT_MB = 10;
export const UPLOAD_LIMIT = UPLOAD_LIMIT_MB * 2 ** 20;
export const UPLOADS_PER_MESSAGE = 10;
export const PDF = "application/pdf";
/** What the models of all the agents take. */
export const PICTURE_TYPES = ["image/png", "image/jpeg", "image/webp"];

const PICTURE_MARK = /\[Image(?:\s+#\d+)?\]/g;
const FILE_NOTE = /\[Attached\s+file,\s+read\s+it:\s+(\/.{1,1000}?\.(?:png|jpg|webp|pdf|txt))\]/gs;

const [NOTE_START, NOTE_END] = ["<codetap-note>", "</codetap-note>"];

/** For an agent that can be told something only in the prompt itself. */
export function withNote(prompt: string, note: string | undefined): string {
  if (!note) return prompt;
  // A note may quote anything, and what it quotes must not end it.
  const text = escapeMentions(note).replace(/<(?=\/?codetap-note)/g, "‹");
  return `${prompt}\n\n${NOTE_START}${text}${NOTE_END}`;
}

/** A prompt has only one note, so this joins the one that it may end with. */
export function addToNote(prompt: string, more: string | undefined): string {
  if (!more || !prompt.endsWith(NOTE_END) || !prompt.includes(NOTE_START)) return withNote(prompt, more);
  return `${prompt.slice(0, -NOTE_END.length)}\n${withNote("", more).trimStart().slice(NOTE_START.length)}`;
}

/** Ours is the last. The user's own words may name the tag too. */
export function withoutNote(prompt: string): string {
  const start = prompt.lastIndexOf(NOTE_START);
  const end = start < 0 ? -1 : prompt.indexOf(NOTE_END, start);
  if (end < 0) return prompt;
  return prompt.slice(0, start).replace(/\n\n?$/, "") + prompt.slice(end + NOTE_END.length);
}

/** Tells the model about a file that its agent cannot put into the prompt itself. */
export function fileNote(path: string): string {
  return `[Attached file, read it: ${path}]`;
}

/** A prompt's own words: without our notes, and without the marks that agents put in for pictures. */
export function withoutUploads(prompt: string): string {
  return withoutNote(prompt).replace(PICTURE_MARK, "").replace(FILE_NOTE, "").trim();
}

/** The paths that a prompt's notes name. */
export function notedFiles(prompt: string): string[] {
  return Array.from(prompt.matchAll(FILE_NOTE), ([, path = ""]) => path);
}

export function uploadTooLarge(name: string): CodeTapError {
  return new CodeTapError("too_large", `"${name}" is over the limit of ${UPLOAD_LIMIT_MB} MB. Send a smaller file.`);
}
