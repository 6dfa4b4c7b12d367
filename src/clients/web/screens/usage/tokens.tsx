import type { ReactNode } from "react";
import { COST_NOTE, formatCost, nameProject, totalOf, usageBy } from "../../../../protocol/usage-totals.ts";
import type { Grouping, UsageGroup } from "../../../../protocol/usage-totals.ts";
import type { UsageReport } from "../../../../protocol/usage.ts";
import { useAdapters } from "../../connection/adapters.ts";
import { formatTokens, joinFacts } from "../../lib/format.ts";
import { AgentMark } from "../../ui/agent-mark.tsx";
import { Bar } from "./bar.tsx";
import { DayChart } from "./day-chart.tsx";
import { describeTotals, formatDate } from "./figures.ts";

const FIRST_ROWS = 6;

export function Tokens({ report }: { report: UsageReport }): ReactNode {
  const { days, counting, from } = report;
  if (days.length === 0) {
    const none = "No saved conversation has a reply in these days. Choose more days, or start a session.";
    return <p className="usage-note">{counting ? "Nothing yet. Still counting saved conversations…" : none}</p>;
  }
  const total = totalOf(days);
  const { inputTokens: input, cachedInputTokens: cached, outputTokens: output } = total;
  return (
    <>
      <section className="usage-card" aria-label="By day">
        <p className="usage-total">{describeTotals(total)}</p>
        <p className="row-detail">
          {formatTokens(input)} input ({formatTokens(cached)} cached) · {formatTokens(output)} output
        </p>
        <DayChart key={from} report={report} />
        <DayTable groups={usageBy(days, "day").toReversed()} hasCost={total.costUsd !== undefined} />
      </section>
      {(["agent", "project", "model"] as const).map((by) => (
        <Ranking key={by} by={by} groups={usageBy(days, by)} />
      ))}
      {total.costUsd !== undefined && <p className="usage-note">{COST_NOTE}</p>}
    </>
  );
}

function DayTable({ groups, hasCost }: { groups: UsageGroup[]; hasCost: boolean }): ReactNode {
  return (
    <details>
      <summary>The days as a table</summary>
      <table className="usage-table">
        <thead>
          <tr>
            {["Day", "Tokens", "Cached", "Output", ...(hasCost ? ["Cost"] : [])].map((title) => (
              <th key={title} scope="col">
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {groups.map(({ key, totalTokens, cachedInputTokens, outputTokens, costUsd }) => (
            <tr key={key}>
              <th scope="row">{formatDate(key)}</th>
              <td>{formatTokens(totalTokens)}</td>
              <td>{formatTokens(cachedInputTokens)}</td>
              <td>{formatTokens(outputTokens)}</td>
              {hasCost && <td>{costUsd !== undefined && formatCost(costUsd)}</td>}
            </tr>
          ))}
        </tbody>
      </table>
    </details>
  );
}

function Ranking({ by, groups }: { by: Exclude<Grouping, "day">; groups: UsageGroup[] }): ReactNode {
  const adapters = useAdapters().data;
  const most = Math.max(1, groups[0]?.totalTokens ?? 0);
  const rows = groups.map(({ key, first, totalTokens, costUsd }) => {
    const adapter = by === "agent" ? adapters?.find(({ id }) => id === key) : undefined;
    const names = {
      agent: adapter?.displayName ?? key,
      project: nameProject(first, groups),
      model: first.model ?? "Unknown model",
    };
    return (
      <li key={key} className="usage-row">
        <div>
          <p className="usage-line">
            {by === "agent" && <AgentMark adapter={key} decorative />}
            <span className="usage-name">{names[by]}</span>
            <span className="usage-figure">
              {joinFacts(formatTokens(totalTokens), costUsd !== undefined && formatCost(costUsd))}
            </span>
          </p>
          <Bar share={totalTokens / most} color={adapter?.look.color} />
        </div>
      </li>
    );
  });
  return (
    <section aria-label={`By ${by}`}>
      <h2 className="section-title">By {by}</h2>
      <ul className="rows">{rows.slice(0, FIRST_ROWS)}</ul>
      {rows.length > FIRST_ROWS && (
        <details>
          <summary>{rows.length - FIRST_ROWS} more</summary>
          <ul className="rows">{rows.slice(FIRST_ROWS)}</ul>
        </details>
      )}
    </section>
  );
}
