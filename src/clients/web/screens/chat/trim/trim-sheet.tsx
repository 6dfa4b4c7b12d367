import "./trim.css";
import { useEffect, useState } from "react";
import type { ReactNode } from "react";
import type { Session } from "../../../../../protocol/session.ts";
import { describeJob } from "../../../../../protocol/trim-text.ts";
import type { TrimJob, TrimListing } from "../../../../../protocol/trim.ts";
import { useConnection } from "../../../connection/hooks.ts";
import { PRESENT, useApiQuery } from "../../../connection/queries.ts";
import { useAction } from "../../../lib/action.ts";
import { useJustChanged } from "../../../lib/tap-guard.ts";
import { Callout } from "../../../ui/callout.tsx";
import { NotLoaded, Placeholder } from "../../../ui/placeholder.tsx";
import { Sheet } from "../../../ui/sheet.tsx";
import { fullUsage } from "../usage.ts";
import { CallList, NO_CALLS, savingOf } from "./call-list.tsx";

const ASK_EVERY_MS = 1000;

export function TrimSheet({ session, onClose }: { session: Session; onClose: () => void }): ReactNode {
  const { sessionId, usage } = session;
  const {
    data: listing,
    error,
    refetch,
  } = useApiQuery(["trim", sessionId], (api) => api.trim.list(sessionId), PRESENT);
  const used = fullUsage({ ...usage, costUsd: undefined });

  // Listing the calls reads the whole conversation, so only the job is polled, and the list is fetched when that
  // changes.
  const job = JSON.stringify(listing?.job);
  const moved = useApiQuery(
    ["trim-job", sessionId, job],
    async (api) => JSON.stringify(await api.trim.job(sessionId)) !== job,
    { ...PRESENT, enabled: isOpen(listing?.job), refetchInterval: ASK_EVERY_MS },
  );
  const movedAt = moved.data && moved.dataUpdatedAt;
  useEffect(() => {
    if (movedAt) void refetch({ cancelRefetch: false });
  }, [movedAt, refetch]);

  return (
    <Sheet title="Trim context" tall onClose={onClose}>
      {used && <p className="sheet-note">{used} at the last reply</p>}
      {listing ? (
        <Trimmer session={session} listing={listing} reload={() => void refetch()} />
      ) : (
        <NotLoaded
          loading="Measuring the tool calls…"
          failed="The tool calls did not load"
          error={error}
          retry={refetch}
        />
      )}
    </Sheet>
  );
}

function Trimmer(props: { session: Session; listing: TrimListing; reload: () => void }): ReactNode {
  const { session, listing, reload } = props;
  const { sessionId } = session;
  const { job, warnings } = listing;
  const { trim } = useConnection().api;
  const action = useAction();
  const [chosen, setChosen] = useState(NO_CALLS);
  const saving = savingOf(listing, chosen);
  // The warnings are on screen, so a tap accepts them. Taps are ignored for a moment after the warnings change.
  const force = warnings.length > 0;
  const guarded = useJustChanged(`${warnings.join()} ${job?.needsConsent} ${isOpen(job)}`);
  const disabled = action.running || guarded || session.byHand;

  function act(work: () => Promise<unknown>): void {
    action.run(() =>
      work()
        .then(() => setChosen(NO_CALLS))
        .finally(reload),
    );
  }

  const button = (label: string, work: () => Promise<unknown>, look = "", off = false): ReactNode => (
    <button type="button" className={`button ${look}`} disabled={disabled || off} onClick={() => act(work)}>
      {label}
    </button>
  );
  const items = listing.calls.flatMap(({ id }) => (chosen.items.includes(id) ? id : []));
  const start = (): Promise<unknown> => trim.start(sessionId, chosen.all ? { all: true, force } : { items, force });
  const isTrouble = job?.needsConsent === true || job?.state === "failed";
  return (
    <>
      <section className="scroller trim-calls" aria-label="Tool calls" tabIndex={0}>
        {listing.calls.length > 0 ? (
          <CallList listing={listing} chosen={chosen} disabled={action.running || isOpen(job)} onChange={setChosen} />
        ) : (
          <Placeholder title="Nothing to trim">Large tool output shows here, to drop from the context.</Placeholder>
        )}
        <p className="sheet-note">{explain(session, listing)}</p>
      </section>
      {(listing.calls.length > 0 || listing.undoable > 0) && <p className="sheet-note">{listing.cost}</p>}
      <Callout tone="warning">{isOpen(job) ? undefined : warnings.join("\n")}</Callout>
      <Callout tone={action.error || job?.state === "failed" ? "error" : "warning"}>
        {action.error ?? (job && isTrouble ? describeJob(job) : undefined)}
      </Callout>
      <p className="trim-status" role="status">
        {action.running ? "Working…" : job && !isTrouble && describeJob(job)}
      </p>
      <div className="trim-actions">
        {isOpen(job) ? (
          <>
            {button(`Cancel the ${job?.action}`, () => trim.cancel(sessionId), "", job?.state === "running")}
            {job?.needsConsent && button("Restart anyway", () => trim.allow(sessionId), "danger")}
          </>
        ) : (
          <>
            {listing.undoable > 0 &&
              button(force ? "Undo anyway" : "Undo last trim", () => trim.undo(sessionId, { force }))}
            {listing.calls.length > 0 &&
              button(`Trim ${saving ?? ""}${force ? " anyway" : ""}`, start, force ? "danger" : "primary", !saving)}
          </>
        )}
      </div>
    </>
  );
}

function isOpen(job: TrimJob | undefined): boolean {
  return job?.state === "waiting" || job?.state === "running";
}

function explain({ state, byHand }: Session, { inheritsFrom }: TrimListing): string {
  const restart = byHand
    ? " This agent was started by hand: quit it first."
    : " The agent restarts on this conversation once it is idle.";
  const inherited = inheritsFrom ? " What came before this fork is trimmed in the conversation it came from." : "";
  return `The model sees a short note in place of each chosen output. All messages stay, and you can undo it.${state === "saved" ? "" : restart}${inherited}`;
}
