import { readFileSync, writeFileSync } from "node:fs";
import { agentsTable, TABLE } from "./agents-table.ts";

const FILE = "docs/agents.md";
const [head = [], ...rows] = agentsTable();
const table = [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |\n`).join("");
writeFileSync(FILE, readFileSync(FILE, "utf8").replace(TABLE, table));
