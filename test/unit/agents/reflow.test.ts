import { expect, test } from "vitest";
import { reflow } from "../../../src/agents/shared/reflow.ts";

test("wrapped rows are joined, and lists, short rows and columns keep their own lines", () => {
  const rows = [
    "Trusting a folder allows Gemini CLI to load its local configurations, including",
    "custom commands and settings.",
    "",
    "This folder contains:",
    "  • Skills (2):",
    `Wall Time:${" ".repeat(66)}3.2s`,
    "Agent Active:          0s",
  ];
  const lines = [`╭${"─".repeat(82)}╮`, ...rows.map((row) => `│ ${row.padEnd(80)} │`), `╰${"─".repeat(82)}╯`];
  expect(reflow(lines, { lines }).split("\n")).toEqual([
    `${rows[0]} ${rows[1]}`,
    ...rows.slice(2, 5),
    "Wall Time:  3.2s",
    "Agent Active:  0s",
  ]);
});
