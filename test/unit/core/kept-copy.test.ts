import fs from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { KeptCopy } from "../../../src/core/sessions/kept-copy.ts";
import { filesUnder } from "../../../src/platform/files.ts";
import { isInside } from "../../../src/platform/folders.ts";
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

test("on a disk without hard links it is a real copy, which is renewed and put back", async () => {
  const { copy, log, folder } = setUp();
  vi.spyOn(fs, "linkSync").mockImplementation(() => {
    throw Object.assign(new Error("operation not permitted"), { code: "EPERM" });
  });
  await copy.take([log], folder);
  fs.appendFileSync(log, "three\n");
  await copy.take([log], folder);
  fs.rmSync(log);
  copy.putBack(copy.lost());
  expect(fs.readFileSync(log, "utf8")).toBe("one\ntwo\nthree\n");
  expect(fs.readdirSync(folder)).toEqual([NAME]);
});

describe("on another disk", () => {
  async function takenAndGrown(): Promise<ReturnType<typeof setUp>> {
    const made = setUp();
    const { linkSync } = fs;
    const isOnAgentsDisk = (path: fs.PathLike): boolean =>
      isInside(fs.realpathSync(made.folder), fs.realpathSync(dirname(String(path))));
    vi.spyOn(fs, "linkSync").mockImplementation((from, to) => {
      if (isOnAgentsDisk(from) === isOnAgentsDisk(to)) return linkSync(from, to);
      throw Object.assign(new Error("cross-device link"), { code: "EXDEV" });
    });
    await made.copy.take([made.log], made.folder);
    fs.appendFileSync(made.log, "three\n");
    return made;
  }

  test("what was written and deleted since the last look is put back, and is followed again", async () => {
    const { copy, log, folder } = await takenAndGrown();
    fs.rmSync(log);
    copy.putBack(copy.lost());
    await copy.take([log], folder);
    fs.appendFileSync(log, "four\n");
    fs.rmSync(log);
    copy.putBack(copy.lost());
    expect(fs.readFileSync(log, "utf8")).toBe("one\ntwo\nthree\nfour\n");
  });

  test("the whole past outlives a log that the agent has begun anew", async () => {
    const { copy, log, folder, kept } = await takenAndGrown();
    fs.rmSync(log);
    fs.writeFileSync(log, "new\n");
    await copy.take([log], folder);
    expect(kept()).toContain("one\ntwo\nthree\n");
  });

  test.for(["remove", "unlink"] as const)("%s leaves nothing in the agent's home", async (step) => {
    const { copy, log, folder, kept } = await takenAndGrown();
    fs.rmSync(log);
    copy[step]();
    expect([fs.readdirSync(folder), kept()]).toEqual([[], step === "remove" ? [] : ["one\ntwo\nthree\n"]]);
  });
});

test("a log that the agent has begun anew does not take the place of the past", async () => {
  const { copy, log, folder, kept } = setUp();
  await copy.take([log], folder);
  fs.rmSync(log);
  fs.writeFileSync(log, "new\n");
  await copy.take([log], folder);
  expect(kept().toSorted()).toEqual(["new\n", "one\ntwo\n"]);
});

test("a log that the agent has moved is kept once, and is not put back in its old place", async () => {
  const { copy, log, folder, kept } = setUp();
  await copy.take([log], folder);
  const moved = join(folder, "archived", NAME);
  fs.mkdirSync(join(folder, "archived"));
  fs.renameSync(log, moved);
  expect(copy.lost([moved])).toEqual([]);
  await copy.take([moved], folder);
  expect([kept(), copy.lost()]).toEqual([["one\ntwo\n"], []]);
});
