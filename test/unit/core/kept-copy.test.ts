import fs from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { KeptCopy } from "../../../src/core/sessions/kept-copy.ts";
import { filesUnder } from "../../../src/platform/files.ts";
import { findHome } from "../../../src/platform/home.ts";
import { scratchFolder } from "../scratch.ts";

const NAME = "rollout-01a2c357-7d74-76d3.jsonl";

afterEach(() => vi.restoreAllMocks());

function setUp(): { copy: KeptCopy; log: string; folder: string; kept: () => string[] } {
  const [folder, home] = [scratchFolder(), findHome({ CODETAP_HOME: scratchFolder() })];
  const log = join(folder, NAME);
  fs.writeFileSync(log, "one\ntwo\n");
  const kept = (): string[] => filesUnder(home.root).map((path) => fs.readFileSync(path, "utf8"));
  return { copy: KeptCopy.of(home, { adapter: "codex", conversationId: "a/../b" }), log, folder, kept };
}

test("on another disk it is a real copy, which is renewed and put back", async () => {
  const { copy, log } = setUp();
  vi.spyOn(fs, "linkSync").mockImplementation(() => {
    throw Object.assign(new Error("cross-device link"), { code: "EXDEV" });
  });
  await copy.take([log]);
  fs.appendFileSync(log, "three\n");
  await copy.take([log]);
  fs.rmSync(log);
  copy.putBack(copy.lost());
  expect(fs.readFileSync(log, "utf8")).toBe("one\ntwo\nthree\n");
});

test("a log that the agent has begun anew does not take the place of the past", async () => {
  const { copy, log, kept } = setUp();
  await copy.take([log]);
  fs.rmSync(log);
  fs.writeFileSync(log, "new\n");
  await copy.take([log]);
  expect(kept().toSorted()).toEqual(["new\n", "one\ntwo\n"]);
});

test("a log that the agent has moved is kept once, and is not put back in its old place", async () => {
  const { copy, log, folder, kept } = setUp();
  await copy.take([log]);
  const moved = join(folder, "archived", NAME);
  fs.mkdirSync(join(folder, "archived"));
  fs.renameSync(log, moved);
  expect(copy.lost([moved])).toEqual([]);
  await copy.take([moved]);
  expect([kept(), copy.lost()]).toEqual([["one\ntwo\n"], []]);
});
