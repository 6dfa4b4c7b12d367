import type { ReactNode } from "react";
import type { IndexProgress } from "../../../../protocol/history.ts";

const DOING: Record<IndexProgress["phase"], string> = {
  list: "Reading saved conversations",
  search: "Preparing the search",
};

export function Indexing({ progress: { phase, done, total } }: { progress: IndexProgress }): ReactNode {
  return (
    <div className="indexing row-detail">
      <span className="clip">{DOING[phase]}</span>
      {total > 0 && (
        <span>
          {done.toLocaleString()} of {total.toLocaleString()}
        </span>
      )}
      <progress aria-label={DOING[phase]} value={total > 0 ? done : undefined} max={total || undefined} />
    </div>
  );
}
