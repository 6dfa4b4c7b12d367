import "./reviews.css";
import { useCallback, useState } from "react";
import type { ReactNode, RefCallback } from "react";
import { withAccount } from "../../../protocol/account-text.ts";
import { isUnderWay } from "../../../protocol/review-marks.ts";
import type { Review } from "../../../protocol/review.ts";
import { useAgentName } from "../connection/adapters.ts";
import { useMarkRead } from "../connection/mark-read.ts";
import { useSession } from "../connection/queries.ts";
import { joinFacts } from "../lib/format.ts";
import { chatPath } from "../lib/routes.ts";
import { AgentMark } from "../ui/agent-mark.tsx";
import { Icon } from "../ui/icon.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Spinner } from "../ui/placeholder.tsx";
import { RouteLink } from "../ui/route-link.tsx";
import { SendBack } from "./send-back.tsx";

const STATE_WORDS: Record<Review["state"], string> = {
  working: "Reviewing",
  waiting: "Needs you",
  done: "Done",
  failed: "Failed",
  stopped: "Stopped",
};
const LONG_FINDINGS = /^(?:[^]{700}|(?:.*\n){12})/;

/** Shows a review in the reviewed session: its state, its findings, and a link to the reviewer's chat. */
export function ReviewMark({ review }: { review: Review }): ReactNode {
  const { sessionId, adapter, subject, state, instructions, findings, reason, sent } = review;
  const name = withAccount(useAgentName(adapter), review.account);
  const [open, setOpen] = useState(false);
  const long = LONG_FINDINGS.test(findings ?? "");
  const [isInView, watch] = useIsInView();
  useMarkRead(useSession(sessionId).data, isInView && !isUnderWay(review));
  return (
    <article className="rows review" aria-label={`Review by ${name}`}>
      <RouteLink className="row" to={chatPath(sessionId)}>
        <AgentMark adapter={adapter} decorative />
        <span className="row-text">
          <span className="review-title clip">Review by {name}</span>
          <span className={`row-detail clip review-${state}`}>
            {joinFacts(sent && state === "done" ? "Sent back" : STATE_WORDS[state], `the ${subject}`, instructions)}
          </span>
        </span>
        {state === "working" && <Spinner />}
        <Icon name="chevron" size={16} />
      </RouteLink>
      {!isUnderWay(review) && (
        <div ref={watch} className="review-body">
          {reason && <p className="row-detail verbatim">{reason}</p>}
          {findings !== undefined && (
            <div className={long && !open ? "review-cut" : undefined}>
              <Markdown text={findings} />
            </div>
          )}
          {long && (
            <button type="button" className="button quiet" aria-expanded={open} onClick={() => setOpen(!open)}>
              {open ? "Show less" : "Show all"}
            </button>
          )}
          <SendBack review={review} />
        </div>
      )}
    </article>
  );
}

function useIsInView(): [boolean, RefCallback<HTMLElement>] {
  const [isInView, setIsInView] = useState(false);
  const watch = useCallback((element: HTMLElement | null) => {
    const observer = new IntersectionObserver((entries) => setIsInView(entries.at(-1)?.isIntersecting === true));
    if (element) observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return [isInView, watch];
}
