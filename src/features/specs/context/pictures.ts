import { imageSize } from "image-size";

export interface Size {
  width: number;
  height: number;
}

/** A download or upload that broke off keeps its header, so each kind's end is looked for too. */
const IS_WHOLE: Record<string, (bytes: Buffer) => boolean> = {
  PNG: (bytes) => bytes.includes("IEND"),
  // A camera puts a whole thumbnail before the picture's first scan, and may put anything after its end.
  JPEG: (bytes) => bytes.includes(Buffer.of(0xff, 0xd9), firstScanOf(bytes)),
  GIF: (bytes) => bytes.subarray(-64).includes(Buffer.of(0, 0x3b)),
  WebP: (bytes) => bytes.readUInt32LE(4) + 8 <= bytes.length,
};

/** As it is seen: a camera stores a picture on its side, with a note to turn it. */
export function measurePicture(kind: string, bytes: Buffer): Size {
  try {
    const { width, height, orientation = 1 } = imageSize(bytes);
    if (width > 0 && height > 0 && IS_WHOLE[kind]?.(bytes))
      return orientation >= 5 ? { width: height, height: width } : { width, height };
  } catch {
    // The library's own words would tell a user nothing more.
  }
  throw new Error(`it is a ${kind} file that is damaged or cut short`);
}

function firstScanOf(jpeg: Buffer): number {
  let at = 2;
  while (jpeg[at] === 0xff && jpeg[at + 1] !== 0xda) at += jpeg[at + 1] === 0xff ? 1 : 2 + jpeg.readUInt16BE(at + 2);
  return at;
}
