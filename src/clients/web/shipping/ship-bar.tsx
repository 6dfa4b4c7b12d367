import "./shipping.css";
import { useState } from "react";
import type { ReactNode } from "react";
import { describeBranch, describeProgress } from "../../../protocol/shipping-text.ts";
import { joinFacts } from "../lib/format.ts";
import { Callout } from "../ui/callout.tsx";
import { Icon } from "../ui/icon.tsx";
import { Sheet } from "../ui/sheet.tsx";
import { PullRequestTag, PullRequestView } from "./pull-request.tsx";
import { useBranch, usePullRequests } from "./queries.ts";
import { ShipSheet } from "./ship-sheet.tsx";

/** Where the branch of a session's repository stands, and its pull requests. */
export function ShipBar({ sessionId }: { sessionId: string }): ReactNode {
  const { data: status, error } = useBranch(sessionId);
  const pullRequests = usePullRequests(sessionId);
  const [isShipping, setShipping] = useState(false);
  const [shownUrl, setShownUrl] = useState<string>();
  const shown = pullRequests.find(({ url }) => url === shownUrl);
  const hasOpen = pullRequests.some(({ state, branch }) => state === "open" && branch === status?.branch);
  return (
    <section className="ship-bar" aria-label="Branch">
      <div className="ship-row">
        <p className="row-text row-detail">
          {status &&
            (joinFacts(status.branch === null && "Detached HEAD", ...describeBranch(status)) || `On ${status.branch}`)}
        </p>
        <button type="button" className="button" disabled={!status} onClick={() => setShipping(true)}>
          Ship…
        </button>
      </div>
      {!status && <Callout>{error?.message}</Callout>}
      {pullRequests.map((one) => (
        <button key={one.url} type="button" className="row ship-row" onClick={() => setShownUrl(one.url)}>
          <span className="row-text">
            <span className="ship-name">Pull request #{one.number}</span>
            <span className={`row-detail clip ${one.state === "open" && one.counts.failed > 0 ? "ship-failed" : ""}`}>
              {one.problem ? "Its status cannot be read" : joinFacts(...describeProgress(one))}
            </span>
          </span>
          <PullRequestTag pullRequest={one} />
          <Icon name="chevron" size={14} />
        </button>
      ))}
      {isShipping && status && (
        <ShipSheet sessionId={sessionId} status={status} hasOpen={hasOpen} onClose={() => setShipping(false)} />
      )}
      {shown && (
        <Sheet title={`Pull request #${shown.number}`} onClose={() => setShownUrl(undefined)}>
          <PullRequestView sessionId={sessionId} pullRequest={shown} />
        </Sheet>
      )}
    </section>
  );
}
