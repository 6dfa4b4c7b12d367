import fs from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { historyOf } from "../../../src/agents/conversation/journal.ts";
import { withBackups } from "../../../src/features/trim/untrimmed.ts";
import { jsonLines, readWhole, saved } from "../conversation/support.ts";
import { heavy, MARKER, Trimmable, turns, WRITERS } from "./support.ts";

const ORIGINAL = jsonLines([WRITERS.claude.header, ...turns("claude", [heavy("one"), heavy("two")])]);

test("what another program writes during a trim stops the trim, and is not lost", async () => {
  const path = saved(ORIGINAL);
  const file = new Trimmable("claude", path);
  file.checkFree = async () => fs.appendFileSync(path, "{}\n");
  await expect(file.trim(["one"])).rejects.toMatchObject({ code: "open_elsewhere" });
  expect(fs.readFileSync(path, "utf8")).toBe(`${ORIGINAL}{}\n`);
  expect([fs.readdirSync(dirname(path)), fs.readdirSync(file.folder)]).toEqual([["conversation.jsonl"], []]);
});

test("with no place for the backup, the file stays as it is", async () => {
  const path = saved(ORIGINAL);
  const file = new Trimmable("claude", path);
  fs.writeFileSync(file.folder, "");
  await expect(file.trim(["one"])).rejects.toThrow("EEXIST");
  expect(fs.readFileSync(path, "utf8")).toBe(ORIGINAL);
});

test("a link stays a link, the file keeps its mode and age, and the backup is private JSON", async () => {
  const path = saved(ORIGINAL);
  const link = join(dirname(path), "link.jsonl");
  fs.symlinkSync(path, link);
  fs.chmodSync(path, 0o640);
  fs.utimesSync(path, 1000, 1000);
  const file = new Trimmable("claude", link);
  await file.trim(["one"]);
  expect(fs.readFileSync(path, "utf8")).toContain(MARKER);
  expect([fs.statSync(path).mode & 0o777, fs.statSync(path).mtimeMs]).toEqual([0o640, 1_000_000]);
  const backup = join(file.folder, fs.readdirSync(file.folder).join());
  expect(fs.statSync(backup).mode & 0o777).toBe(0o600);
  const lines = fs.readFileSync(backup, "utf8").trim().split("\n");
  expect(lines.map((line): unknown => JSON.parse(line))).toMatchObject([
    { call: "one", value: heavy("one").args },
    { call: "one", value: heavy("one").output },
  ]);
});

test("an undo finds its place after the agent has rewritten the file, and keeps what has none", async () => {
  const path = saved(ORIGINAL);
  const file = new Trimmable("claude", path);
  await file.trim(["one", "two"]);
  const lines = fs.readFileSync(path, "utf8").trim().split("\n");
  fs.writeFileSync(path, jsonLines(lines.slice(0, 4).map((line) => JSON.parse(line) as object)));
  await file.undo();
  expect(fs.readFileSync(path, "utf8")).toBe(jsonLines([WRITERS.claude.header, ...turns("claude", [heavy("one")])]));
  expect(file.backups.numbers()).toEqual([]);
  expect(fs.readFileSync(join(file.folder, fs.readdirSync(file.folder).join()), "utf8")).toContain(heavy("two").output);
});

test("a later output that is only a copy of the marker is not taken for a trimmed one", async () => {
  const path = saved(ORIGINAL);
  const file = new Trimmable("claude", path);
  await file.trim(["one"]);
  const output = fs
    .readFileSync(path, "utf8")
    .match(/\[Trimmed[^\]]+\]/g)!
    .at(-1)!;
  const later = jsonLines(turns("claude", [{ id: "three", args: {}, output }], "two"));
  fs.appendFileSync(path, later);
  await file.undo();
  expect(fs.readFileSync(path, "utf8")).toBe(ORIGINAL + later);
});

test.each(["claude", "codex", "gemini"] as const)("%s: an export reads what two trims took out", async (agent) => {
  const path = saved([WRITERS[agent].header, ...turns(agent, [heavy("one"), heavy("two")])]);
  const file = new Trimmable(agent, path);
  const { format } = historyOf(file.adapter).files!;
  const before = (await readWhole(format, path)).items;
  for (const id of ["one", "two"]) await file.trim([id]);
  expect(JSON.stringify(await readWhole(format, path))).not.toMatch(/(one|two) output/);
  expect((await readWhole(await withBackups(format, file.conversation.format, file.backups), path)).items).toEqual(
    before,
  );
});
