import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { agentsTable, TABLE } from "../../../scripts/agents-table.ts";

test("the manual's table of agents is what their facets say", () => {
  const [table = ""] = TABLE.exec(readFileSync(new URL("../../../docs/agents.md", import.meta.url), "utf8")) ?? [];
  const rows = table.trim().split("\n").toSpliced(1, 1);
  const cells = rows.map((row) =>
    row
      .split("|")
      .slice(1, -1)
      .map((cell) => cell.trim()),
  );
  expect(cells, "Renew it as scripts/agents-table.ts says").toEqual(agentsTable());
});
