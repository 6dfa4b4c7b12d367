import type { ReactNode } from "react";
import { describeWait } from "../../../../protocol/time-text.ts";
import type { LimitWait } from "../../../../protocol/turn.ts";
import { useConnection } from "../../connection/hooks.ts";
import { useAction } from "../../lib/action.ts";
import { useJustChanged } from "../../lib/tap-guard.ts";
import { Callout } from "../../ui/callout.tsx";
import { useNow } from "../../ui/time.tsx";

interface Props {
  sessionId: string;
  wait: LimitWait;
  onMove: () => void;
}

/** Says until when the session waits, once the limit's request has gone. */
export function LimitBar({ sessionId, wait, onMove }: Props): ReactNode {
  const { api } = useConnection();
  const action = useAction();
  // This bar replaces the request, so it must ignore the second tap of a double tap.
  const disabled = useJustChanged(wait.turnId) || action.running;
  const now = useNow(30_000);
  return (
    <>
      <Callout>{action.error}</Callout>
      <section className="resume-bar limit-bar" aria-label="Limit">
        <p>Limit reached. It {describeWait(wait, now)}.</p>
        <button
          type="button"
          className="button"
          disabled={disabled}
          onClick={() => action.run(() => api.release(sessionId))}
        >
          Try now
        </button>
        <button type="button" className="button" disabled={disabled} onClick={onMove}>
          Move…
        </button>
        <button
          type="button"
          className="button"
          disabled={disabled}
          onClick={() => action.run(() => api.interrupt(sessionId))}
        >
          Stop
        </button>
      </section>
    </>
  );
}
