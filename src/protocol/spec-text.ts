// Apart from the schemas, so that the app can use these without loading zod.
import type { CheckedCriterion, CheckResult } from "./check.ts";
import type { Spec, SpecLanding, SpecSummary } from "./spec.ts";

/** The app's screen of one spec. */
export function specPath(cwd: string, id: string): string {
  return `/specs/${encodeURIComponent(id)}?cwd=${encodeURIComponent(cwd)}`;
}

/** The criteria that count, with their results, and whether the file has others by now. */
export function criteriaOf({ criteria, approved, check }: Spec): { counting: CheckedCriterion[]; differs: boolean } {
  const counting = approved?.criteria ?? criteria;
  return { counting: check?.criteria ?? counting, differs: JSON.stringify(counting) !== JSON.stringify(criteria) };
}

export function describeCounts({ counts: { criteria, commands, passed, failed } }: SpecSummary): string {
  if (passed + failed > 0) return `${passed} of ${commands} passed`;
  return criteria === 1 ? "1 criterion" : `${criteria || "no"} criteria`;
}

export function describeLanding({ criteria }: SpecLanding): string {
  const commands = criteria.filter(({ command }) => command);
  const passed = commands.filter(({ result }) => result?.outcome === "passed");
  return commands.length > 0 ? `${passed.length} of ${commands.length} passed` : "no checks";
}

export function describeResult({ outcome, exitCode, durationMs }: CheckResult): string {
  const time = `${(durationMs / 1000).toFixed(durationMs < 10_000 ? 1 : 0)} s`;
  const failed = exitCode === null ? "Failed" : `Failed with status ${exitCode}`;
  return {
    passed: `Passed in ${time}`,
    failed: `${failed} in ${time}`,
    timeout: `Out of time after ${time}`,
    cancelled: "Stopped",
  }[outcome];
}
