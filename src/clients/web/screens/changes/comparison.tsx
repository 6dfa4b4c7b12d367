import type { ReactNode } from "react";
import type { Changes, ChangesQuery } from "../../../../protocol/changes.ts";
import { nameFiles } from "../../../../protocol/restore-text.ts";
import { navigate, useQueryString } from "../../lib/router.ts";
import { changesPath } from "../../lib/routes.ts";
import { Callout } from "../../ui/callout.tsx";
import { ChoiceGroup } from "../../ui/choice.tsx";

export type Comparison = Pick<ChangesQuery, "since" | "turn">;

const CHOICES = [
  { value: "commit", label: "Last commit" },
  { value: "session", label: "Session start" },
  { value: "base", label: "Base branch" },
];

/** The comparison is kept in the address, so that Back and a reload keep it. */
export function useComparison(): Comparison {
  const query = new URLSearchParams(useQueryString());
  const turn = query.get("turn");
  return turn ? { turn } : sinceOf(query.get("since"));
}

export function ComparisonPicker({ sessionId, since }: Comparison & { sessionId: string }): ReactNode {
  return (
    <div className="changes-compare">
      <ChoiceGroup
        legend="Compare with"
        compact
        choices={CHOICES}
        chosen={[since ?? "commit"]}
        onChoose={(value) => navigate(changesPath(sessionId, sinceOf(value)), { replace: true })}
      />
    </div>
  );
}

/** What a comparison of checkpoints does not show. */
export function LeftOut({ changes: { note, leftOut = [], largestFileMb } }: { changes: Changes }): ReactNode {
  const unrecorded = `These changed too, but are too large or unreadable: ${nameFiles(leftOut)}.`;
  return (
    <>
      <Callout tone="warning">{note}</Callout>
      <Callout tone="warning">{leftOut.length > 0 ? unrecorded : undefined}</Callout>
      {largestFileMb !== undefined && (
        <p className="change-note">Files that git ignores, and files over {largestFileMb} MB, are not recorded.</p>
      )}
    </>
  );
}

function sinceOf(value: string | null): Comparison {
  return value === "session" || value === "base" ? { since: value } : {};
}
