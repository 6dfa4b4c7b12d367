import type { ReactNode } from "react";
import type { Session } from "../../../../protocol/session.ts";
import { hasFailed } from "../../../../protocol/turn-text.ts";
import { joinFacts } from "../../lib/format.ts";
import type { From } from "../../machines/each.tsx";
import { Icon } from "../../ui/icon.tsx";
import { Spinner } from "../../ui/placeholder.tsx";
import { Age } from "../../ui/time.tsx";
import { isWorking } from "./session-groups.ts";
import { RUNS_SUMMED_UP } from "./session-list.ts";

/** One row for all scripted runs. `runs` are the newest of them, newest first. */
export function RunsRow({
  runs,
  total,
  onOpen,
}: {
  runs: From<Session>[];
  total: number;
  onOpen: () => void;
}): ReactNode {
  const sessions = runs.map(({ value }) => value);
  const [newest] = sessions;
  if (!newest) return null;
  const count = Math.max(total, sessions.length);
  const running = sessions.filter(isWorking).length;
  const latest = sessions.slice(0, RUNS_SUMMED_UP);
  const failed = latest.filter(({ lastTurn }) => hasFailed(lastTurn)).length;
  return (
    <div className="rows runs-row">
      <button type="button" className="row" onClick={onOpen}>
        <span className="row-text">
          <span className="session-line">
            <span className="session-title clip">{joinFacts("Scripted runs", count.toLocaleString())}</span>
            <span className="row-detail">
              <Age at={newest.lastModified} />
            </span>
          </span>
          <span className="session-line row-detail">
            <span className="clip">{newest.title}</span>
            {failed > 0 && (
              <span className="session-tag session-bad">
                {count > latest.length ? `${failed} of the last ${latest.length} failed` : `${failed} failed`}
              </span>
            )}
          </span>
          {running > 0 && (
            <span className="session-step">
              <Spinner />
              {running} running
            </span>
          )}
        </span>
        <Icon name="chevron" size={16} />
      </button>
    </div>
  );
}
