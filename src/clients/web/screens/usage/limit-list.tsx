import type { ReactNode } from "react";
import { DEFAULT_ACCOUNT } from "../../../../protocol/account-text.ts";
import {
  describeReached,
  describeShare,
  describeWindowEnd,
  limitAt,
  nameWindow,
  NEAR_PERCENT,
} from "../../../../protocol/limits.ts";
import type { Limit } from "../../../../protocol/usage.ts";
import { useAgentName } from "../../connection/adapters.ts";
import { formatAgo, joinFacts } from "../../lib/format.ts";
import { AgentMark } from "../../ui/agent-mark.tsx";
import { useNow } from "../../ui/time.tsx";
import { Bar } from "./bar.tsx";

export function LimitList({ limits }: { limits: Limit[] }): ReactNode {
  const now = useNow(10_000);
  return (
    <section aria-label="Limits">
      <h2 className="section-title">Limits</h2>
      {limits.length === 0 ? (
        <p className="usage-note">No agent is installed. Settings says how to get one.</p>
      ) : (
        <ul className="rows">
          {limits.map((limit) => (
            <Account key={`${limit.adapter} ${limit.account}`} limit={limitAt(limit, now)} now={now} />
          ))}
        </ul>
      )}
    </section>
  );
}

function Account({ limit, now }: { limit: Limit; now: number }): ReactNode {
  const { adapter, account, windows, reportedAt, note } = limit;
  const name = useAgentName(adapter);
  const reached = describeReached(limit, now);
  return (
    <li className="usage-row">
      <div className="usage-line">
        <AgentMark adapter={adapter} decorative />
        <h3 className="usage-name">{joinFacts(name, account !== DEFAULT_ACCOUNT && account)}</h3>
        {reportedAt !== undefined && <span className="row-detail">as of {formatAgo(reportedAt, now)}</span>}
      </div>
      {reached && <p className="usage-reached">{reached}</p>}
      {windows.map((window) => {
        const { minutes, usedPercent } = window;
        const tone = usedPercent >= 100 ? "--bad" : usedPercent >= NEAR_PERCENT ? "--warn" : "--accent";
        return (
          <div key={minutes}>
            <p className="usage-line">
              <span className="usage-name">
                {nameWindow(window)} <span className="row-detail">{describeWindowEnd(window, now)}</span>
              </span>
              <span className="usage-figure">{describeShare(window)}</span>
            </p>
            <Bar share={usedPercent / 100} color={`var(${tone})`} />
          </div>
        );
      })}
      {note && <p className="row-detail">{note}</p>}
    </li>
  );
}
