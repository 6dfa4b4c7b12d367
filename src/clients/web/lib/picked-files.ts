import { CodeTapError } from "../../../protocol/errors.ts";
import {
  PDF,
  PICTURE_TYPES,
  UPLOAD_LIMIT,
  UPLOADS_PER_MESSAGE,
  uploadTooLarge,
} from "../../../protocol/upload-rules.ts";
import type { NewFile } from "../../../protocol/upload.ts";
import { fitPicture } from "./picture.ts";

/** A file that will be sent inside a JSON request. */
export interface Picked extends NewFile {
  mediaType: string;
}

/** Only these kinds are scaled down. A drawing would lose its text, and a screenshot its true size. */
const FROM_A_CAMERA = /^image\/(jpeg|hei[cf]|avif)$/;

export async function withPicked(files: readonly Picked[], chosen: File[]): Promise<Picked[]> {
  if (files.length + chosen.length > UPLOADS_PER_MESSAGE)
    throw new CodeTapError("too_large", `Add up to ${UPLOADS_PER_MESSAGE} files at a time.`);
  return [...files, ...(await Promise.all(chosen.map(read)))];
}

async function read(file: File): Promise<Picked> {
  const isHuge = file.size > UPLOAD_LIMIT && file.type.startsWith("image/");
  const content = FROM_A_CAMERA.test(file.type) || isHuge ? await fitPicture(file) : file;
  if (content.size > UPLOAD_LIMIT) throw uploadTooLarge(file.name);
  const address = await new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.addEventListener("load", () => resolve(typeof reader.result === "string" ? reader.result : ""));
    reader.addEventListener("error", () => reject(new Error(`"${file.name}" cannot be read. Choose it again.`)));
    reader.readAsDataURL(content);
  });
  return { name: file.name, mediaType: content.type, base64: address.split(",")[1] ?? "" };
}

/** Throws for a file that cannot go with a prompt. */
export function onlyPromptFiles(files: Picked[]): Picked[] {
  const odd = files.find(({ mediaType }) => ![PDF, ...PICTURE_TYPES].includes(mediaType));
  if (odd) throw new Error(`"${odd.name}" is not a PNG, JPEG, WebP or PDF file. Add it as one of those.`);
  return files;
}
