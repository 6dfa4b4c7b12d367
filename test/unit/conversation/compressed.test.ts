import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { codexFormat } from "../../../src/agents/codex/reader.ts";
import { readPage } from "../../../src/agents/conversation/page.ts";
import { Source } from "../../../src/agents/conversation/source.ts";
import { scratchFolder } from "../scratch.ts";

/** Made by the zstd program: a rollout with the items "one" and "two". */
const ROLLOUT = Buffer.from(
  "KLUv/QRYpQMAogYVGJCpOW39SAUhEdnYRj55ufnY/CpmLEd3AcXuJkIFq4mrzcc0sTk246GB2VyPVEpCSddTWKko/vBAsXsQm0tknLL59KlgnrW+THxlqA1AjA6PMaSPCwAgALANwHR3kAxMJ0NFi6bYoAgQ1TlQblBDQQHusmyT",
  "base64",
);
const END_OF_ONE = 165;

function write(folder: string, name: string, bytes: Buffer | string): string {
  fs.writeFileSync(join(folder, name), bytes);
  return join(folder, name);
}

async function idsIn(path: string): Promise<string[]> {
  return (await readPage(codexFormat, path, { limit: 10 })).items.map(({ id }) => id);
}

test("a compressed rollout is read, also as the past of a fork", async () => {
  const folder = scratchFolder();
  expect(await idsIn(write(folder, "rollout-1-aaa.jsonl.zst", ROLLOUT))).toEqual(["one", "two"]);
  const base = { thread_id: "aaa", end_byte_offset: END_OF_ONE };
  const header = JSON.stringify({ ordinal: 0, type: "session_meta", payload: { history_base: base } });
  expect(await idsIn(write(folder, "rollout-2-bbb.jsonl", `${header}\n`))).toEqual(["one"]);
});

test("one that was cut short is a fault of that file", async () => {
  const path = write(scratchFolder(), "rollout-1-aaa.jsonl.zst", ROLLOUT.subarray(0, -20));
  await expect(idsIn(path)).rejects.toMatchObject({ code: "EILSEQ", message: expect.stringContaining("damaged") });
});

test("one that is open stays readable while many others are read", async () => {
  const folder = scratchFolder();
  const source = Source.open(write(folder, "rollout-open.jsonl.zst", ROLLOUT))!;
  const twice = Buffer.concat([ROLLOUT, ROLLOUT]);
  for (let index = 0; index < 10; index++) await idsIn(write(folder, `rollout-${index}.jsonl.zst`, twice));
  expect(source.read(0, source.size).toString().split("\n")).toHaveLength(4);
  source.close();
});
