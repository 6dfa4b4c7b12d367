import { PICTURE_TYPES } from "../../../protocol/upload-rules.ts";

/** The agents scale a larger picture down themselves. */
const LONGEST_SIDE = 2048;
const SMALL_ENOUGH = 2 ** 20;

/** Converts a large picture, or one in a format that the models do not accept, to a smaller JPEG. */
export async function fitPicture(file: Blob): Promise<Blob> {
  const isTaken = PICTURE_TYPES.includes(file.type);
  if (isTaken && file.size <= SMALL_ENOUGH) return file;
  const picture = await createImageBitmap(file).catch(() => undefined);
  const canvas = document.createElement("canvas");
  const context = canvas.getContext("2d");
  if (!picture || !context) return file;
  const scale = Math.min(1, LONGEST_SIDE / Math.max(picture.width, picture.height));
  canvas.width = Math.ceil(picture.width * scale);
  canvas.height = Math.ceil(picture.height * scale);
  // What is transparent would turn black.
  context.fillStyle = "#fff";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.imageSmoothingQuality = "high";
  context.drawImage(picture, 0, 0, canvas.width, canvas.height);
  picture.close();
  const fitted = await new Promise<Blob | null>((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.88));
  return fitted && (!isTaken || fitted.size < file.size) ? fitted : file;
}

/** An `img` cannot send the device's token, so a picture from the daemon is shown by a `data:` address. */
export function dataUrl({ mediaType, base64 }: { mediaType: string; base64: string }): string {
  return `data:${mediaType};base64,${base64}`;
}
