import { join } from "node:path";
import { onTestFinished } from "vitest";
import { Specs } from "../../../src/features/specs/specs.ts";
import { SpecTable } from "../../../src/features/specs/table.ts";
import { Database } from "../../../src/platform/sqlite/database.ts";
import type { CheckResult } from "../../../src/protocol/check.ts";
import type { SpecLanding } from "../../../src/protocol/spec.ts";
import type { Project } from "../changes/project.ts";

/** With the project's own database. PDFs and agents are left to the end-to-end tests. */
export function openSpecs({ home, env }: Project): Specs {
  const db = new Database(join(home, "codetap.db"));
  const absent = (): never => {
    throw new Error("Not in a unit test");
  };
  const specs = new Specs({
    table: new SpecTable(db),
    runs: { start: absent },
    readPdf: absent,
    displayName: absent,
    environment: async () => env,
  });
  onTestFinished(() => specs.stop().then(() => db.close()));
  return specs;
}

/** A task's landing, in which each command ended so. */
export function landingOf(taskId: string, outcomes: Record<string, CheckResult["outcome"]>, at = 1): SpecLanding {
  const criteria = Object.entries(outcomes).map(([command, outcome]) => ({
    text: command,
    command,
    result: { command, outcome, exitCode: outcome === "passed" ? 0 : 1, output: "", startedAt: at, durationMs: 1 },
  }));
  return { taskId, title: `Task ${taskId}`, at, criteria };
}
