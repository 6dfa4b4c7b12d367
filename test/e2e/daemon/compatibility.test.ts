// What was released keeps working. `scripts/freeze.ts` records a release.
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Database, readOnly } from "../../../src/platform/sqlite/database.ts";
import { apiBreaks } from "../../compat/openapi.ts";
import { commandLines, factsOf, libraryLines, openApiOf, RELEASES, releases, shownOf } from "../../compat/surface.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { testWorld } from "../../support/test-world.ts";

const world = sharedWorld({ agents: [] });

describe.each(releases())("what worked with %s", (release) => {
  const path = (name: string) => join(RELEASES, release, name);
  const read = (name: string) => readFileSync(path(name), "utf8").trim();
  const goneFrom = (now: string[], name: string) =>
    read(name)
      .split("\n")
      .filter((line) => !now.includes(line));

  test("every route takes and gives what it did", async () => {
    expect(apiBreaks(JSON.parse(read("openapi.json")), await openApiOf(world()))).toEqual([]);
  });

  test("every command and flag is there", () => {
    expect(goneFrom(commandLines(), "commands.txt")).toEqual([]);
  });

  test("every export and method of the library is there", async () => {
    expect(goneFrom(await libraryLines(world()), "library.txt")).toEqual([]);
  });

  test("its database keeps every row through the migrations", () => {
    const copy = join(world().home, `${release}.db`);
    copyFileSync(path("codetap.db"), copy);
    const before = readOnly(copy, factsOf);
    new Database(copy).close();
    expect(readOnly(copy, factsOf)).toMatchObject(before);
  });

  test("its database shows what it did", async () => {
    const shown = await shownOf(await testWorld({ agents: [], start: false }), path("codetap.db"));
    expect(shown).toMatchObject(JSON.parse(read("shown.json")));
  });
});
