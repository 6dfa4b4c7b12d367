import { expect, test } from "vitest";
import { parseDiff } from "../../../src/clients/web/lib/diff.ts";

const kinds = (...lines: string[]): string[] => parseDiff(`${lines.join("\n")}\n`).map(({ kind }) => kind);

test("a `+++` line starts a file, unless a hunk still counts it as its own", () => {
  expect(kinds("+++ a", "@@ -1,2 +1,2 @@", " x", "--- y", "+++ z", "+++ b", "@@ -0,0 +1 @@", "+w")).toEqual([
    "file",
    "hunk",
    "context",
    "removed",
    "added",
    "file",
    "hunk",
    "added",
  ]);
});

test("hunks without counts still show", () => {
  expect(kinds("@@", "-a", "+b", "+++ next")).toEqual(["hunk", "removed", "added", "file"]);
});
