import type { ReactNode } from "react";
import type { Review } from "../../../protocol/review.ts";
import { useConnection } from "../connection/hooks.ts";
import { useAction } from "../lib/action.ts";
import { navigate } from "../lib/router.ts";
import { chatPath } from "../lib/routes.ts";
import { Callout } from "../ui/callout.tsx";
import { useReviews } from "./use-reviews.ts";

/** Sends a review's findings back from the reviewer's own chat. */
export function SendOwnFindings({ sessionId, reviewOf }: { sessionId: string; reviewOf: string }): ReactNode {
  const review = useReviews(reviewOf).find((one) => one.sessionId === sessionId);
  return review && <SendBack review={review} onSent={() => navigate(chatPath(reviewOf))} />;
}

/** The button that sends a review's findings to the author. It shows only until they are sent. */
export function SendBack({ review, onSent }: { review: Review; onSent?: () => void }): ReactNode {
  const { api } = useConnection();
  const action = useAction();
  if (review.state !== "done" || review.sent) return null;
  return (
    <>
      <Callout>{action.error}</Callout>
      <button
        type="button"
        className="button primary"
        disabled={action.running}
        onClick={() => action.run(() => api.reviews.sendBack(review.sessionId).then(onSent))}
      >
        {action.running ? "Sending…" : "Send findings back"}
      </button>
    </>
  );
}
