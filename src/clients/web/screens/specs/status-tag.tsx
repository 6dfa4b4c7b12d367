import type { ReactNode } from "react";
import type { SpecSummary } from "../../../../protocol/spec.ts";

const TONES = { draft: "plain", approved: "accent", "in progress": "accent", done: "good" };

export function StatusTag({ spec: { status, edited, problems } }: { spec: SpecSummary }): ReactNode {
  const [tone, label] = problems.length > 0 ? ["bad", "broken"] : edited ? ["warn", "edited"] : [TONES[status], status];
  return <span className={`spec-tag spec-tag-${tone}`}>{label}</span>;
}
