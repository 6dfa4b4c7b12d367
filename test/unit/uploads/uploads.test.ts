import { readdirSync, readFileSync, statSync, utimesSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import type { MessageRecord } from "../../../src/core/store/messages.ts";
import { Uploads } from "../../../src/features/uploads/uploads.ts";
import { findHome, uploadsFolder } from "../../../src/platform/home.ts";
import { UPLOAD_LIMIT } from "../../../src/protocol/upload-rules.ts";
import { png } from "../../support/uploads.ts";
import { scratchFolder } from "../scratch.ts";

function setUp(): { uploads: Uploads; waiting: MessageRecord[]; kept: () => string[] } {
  const home = findHome({ CODETAP_HOME: scratchFolder() });
  const waiting: MessageRecord[] = [];
  const kept = (): string[] => readdirSync(uploadsFolder(home, "s"));
  return { uploads: new Uploads(home, { unsettled: () => waiting }, "pdf-text.js"), waiting, kept };
}

async function* stream(...chunks: (Buffer | Error)[]): AsyncIterable<Buffer> {
  for (const chunk of chunks) {
    if (chunk instanceof Error) throw chunk;
    yield chunk;
  }
}

test("an upload is private, is named by its content, belongs to one session, and stays the first of its id", async () => {
  const { uploads } = setUp();
  const bytes = png(4);
  const saved = await uploads.save("s", "a", "../../-my @shot].jpeg", stream(bytes));
  expect(saved).toMatchObject({ name: "my-shot.png", mediaType: "image/png", size: bytes.length });
  expect(statSync(saved.path).mode & 0o077).toBe(0);
  expect(await uploads.save("s", "a", "other.png", stream(png(5)))).toEqual(saved);
  expect(readFileSync(saved.path)).toEqual(bytes);
  expect(() => uploads.get("other", "a")).toThrow("no upload");
});

test("one that is too large, of another kind or cut short leaves nothing behind", async () => {
  const { uploads, kept } = setUp();
  const save = (...chunks: (Buffer | Error)[]): Promise<unknown> => uploads.save("s", "a", "x.png", stream(...chunks));
  await expect(save(png(4), Buffer.alloc(UPLOAD_LIMIT))).rejects.toThrow("limit of 10 MB");
  await expect(save(Buffer.from("<svg/>"))).rejects.toThrow("not a PNG, JPEG, WebP or PDF");
  await expect(save()).rejects.toThrow("not a PNG");
  await expect(save(png(4), new Error("aborted"))).rejects.toThrow("aborted");
  expect(kept()).toEqual([]);
});

test("old ones go, but never one that a message still waits to carry", async () => {
  const { uploads, waiting, kept } = setUp();
  const save = (id: string) => uploads.save("s", id, "x.png", stream(png(4)));
  const [awaited, old] = [await save("awaited"), await save("old"), await save("recent")];
  const message = { id: "m", sessionId: "s", text: "", createdAt: 0, position: 0, fromUser: true };
  waiting.push({ ...message, as: "text", state: "queued", uploads: [awaited] });
  for (const { path } of [awaited, old]) utimesSync(dirname(path), 1, 1);
  uploads.sweep();
  expect(kept()).toEqual(["awaited", "recent"]);
  expect(() => uploads.remove("s", "awaited")).toThrow("on its way");
});
