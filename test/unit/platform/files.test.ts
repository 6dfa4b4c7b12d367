import fs from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { makePrivateFolder } from "../../../src/platform/files.ts";
import { scratchFolder } from "../scratch.ts";

test("a folder is made private once, since each change of mode wakes the daemon that watches it", () => {
  const folder = scratchFolder();
  fs.chmodSync(folder, 0o755);
  const chmod = vi.spyOn(fs, "chmodSync");
  onTestFinished(() => chmod.mockRestore());
  makePrivateFolder(folder);
  makePrivateFolder(folder);
  expect([fs.statSync(folder).mode & 0o777, chmod.mock.calls.length]).toEqual([0o700, 1]);
});
