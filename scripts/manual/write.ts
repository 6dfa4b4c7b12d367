import { readFileSync, writeFileSync } from "node:fs";
import { GENERATED, generatedTables } from "./tables.ts";

for (const [page, [head = [], ...rows]] of Object.entries(generatedTables())) {
  const table = [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |\n`).join("");
  writeFileSync(
    page,
    readFileSync(page, "utf8").replace(GENERATED, () => table),
  );
}
