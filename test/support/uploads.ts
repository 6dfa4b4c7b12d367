// Pictures and PDFs to send, and what a model makes of them.
import { randomBytes, randomUUID } from "node:crypto";
import { crc32, deflateSync } from "node:zlib";
import { uploadUrl } from "../../src/clients/api/uploads.ts";
import type { Chat } from "./chat.ts";
import { ownerToken } from "./wire.ts";

/** A PNG of noise. Agents may encode a picture anew, so a test knows it by its size in pixels. */
export function png(width: number, height = width): Buffer {
  const chunk = (type: string, data: Buffer): Buffer => {
    const body = Buffer.concat([Buffer.from(type), data]);
    return Buffer.concat([uint32(data.length), body, uint32(crc32(body))]);
  };
  const rows = Array.from({ length: height }, () => Buffer.concat([Buffer.of(0), randomBytes(width * 3)]));
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    chunk("IHDR", Buffer.concat([uint32(width), uint32(height), Buffer.of(8, 2, 0, 0, 0)])),
    chunk("IDAT", deflateSync(Buffer.concat(rows))),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}

/** The widths of the PNGs in a model request, in order. */
export function pictureWidths(body: unknown): number[] {
  const starts = JSON.stringify(body).match(/iVBORw0KGgo[\w+/]{21}/g) ?? [];
  return starts.map((start) => Buffer.from(start, "base64").readUInt32BE(16));
}

/** One page, compressed as real ones are, so that its words cannot be read off the bytes. */
export function pdf(words: string): Buffer {
  const stream = deflateSync(`BT /F1 12 Tf 20 100 Td (${words}) Tj ET`).toString("latin1");
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    "<</Type/Pages/Kids[3 0 R]/Count 1>>",
    "<</Type/Page/Parent 2 0 R/MediaBox[0 0 400 200]/Contents 4 0 R/Resources<</Font<</F1 5 0 R>>>>>>",
    `<</Length ${stream.length}/Filter/FlateDecode>>\nstream\n${stream}\nendstream`,
    "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
  ];
  let file = "%PDF-1.4\n";
  let table = "xref\n0 6\n0000000000 65535 f \n";
  for (const [index, object] of objects.entries()) {
    table += `${String(file.length).padStart(10, "0")} 00000 n \n`;
    file += `${index + 1} 0 obj\n${object}\nendobj\n`;
  }
  return Buffer.from(`${file}${table}trailer\n<</Size 6/Root 1 0 R>>\nstartxref\n${file.length}\n%%EOF\n`, "latin1");
}

export function putUpload({ world, id: sessionId }: Chat, id: string, name: string, bytes: Buffer): Promise<Response> {
  const headers = { authorization: `Bearer ${ownerToken(world)}`, connection: "close" };
  return fetch(world.url + uploadUrl(sessionId, id, name), { method: "PUT", headers, body: new Uint8Array(bytes) });
}

/** Resolves with the upload's id. */
export async function upload(chat: Chat, name: string, bytes: Buffer): Promise<string> {
  const id = randomUUID();
  const reply = await putUpload(chat, id, name, bytes);
  if (!reply.ok) throw new Error(await reply.text());
  return id;
}

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}
