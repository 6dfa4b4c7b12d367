import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { GENERATED, generatedTables } from "../../scripts/manual/tables.ts";
import { REPOSITORY } from "../support/programs.ts";

const read = (page: string): string => readFileSync(join(REPOSITORY, page), "utf8");

test.each(Object.entries(generatedTables()))("the table in %s is what the code says", (page, expected) => {
  const [table = ""] = GENERATED.exec(read(page)) ?? [];
  const rows = table.trim().split("\n").toSpliced(1, 1);
  const cells = rows.map((row) =>
    row
      .split("|")
      .slice(1, -1)
      .map((cell) => cell.trim()),
  );
  expect(cells, "Run `npm run docs`").toEqual(expected);
});

test("each link and picture in the manual leads to a file, and to a heading that it has", () => {
  const docs = readdirSync(join(REPOSITORY, "docs"), { recursive: true, encoding: "utf8" });
  const pages = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md", ...docs.map((name) => `docs/${name}`)];
  const anchorsOf = (page: string): string[] =>
    [...read(page).matchAll(/^#+ (.*)/gm)].map(([, heading = ""]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const links = pages
    .filter((page) => page.endsWith(".md"))
    .flatMap((page) =>
      [...read(page).matchAll(/(?:\]\(|src=")(?!https:)([^)"#]*)#?([^)"]*)/g)].map(([, path = "", anchor = ""]) => ({
        page,
        target: path ? join(dirname(page), path) : page,
        anchor,
      })),
    );
  expect(links.length).toBeGreaterThan(50);
  expect(
    links.filter(
      ({ target, anchor }) => !existsSync(join(REPOSITORY, target)) || (anchor && !anchorsOf(target).includes(anchor)),
    ),
  ).toEqual([]);
});
