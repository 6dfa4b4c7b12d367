import { useState } from "react";
import type { ReactNode } from "react";
import type { Session } from "../../../../protocol/session.ts";
import { outdate } from "../../connection/cache.ts";
import { useConnection } from "../../connection/hooks.ts";
import { countOf, joinFacts } from "../../lib/format.ts";
import { navigate } from "../../lib/router.ts";
import { chatPath, filesPath } from "../../lib/routes.ts";
import { ReviewSheet } from "../../reviews/review-sheet.tsx";
import { Callout } from "../../ui/callout.tsx";
import { DiffStat } from "../../ui/code.tsx";
import { LoadFailed, Loading, Placeholder } from "../../ui/placeholder.tsx";
import { RouteLink } from "../../ui/route-link.tsx";
import { BarButton, TopBar } from "../../ui/top-bar.tsx";
import { ChangeList } from "./change-list.tsx";
import { CommitSheet } from "./commit-sheet.tsx";
import type { Picked } from "./line-view.tsx";
import { QuoteBar } from "./quote-bar.tsx";
import { useChanges } from "./use-changes.ts";

export function ChangesScreen({ session }: { session: Session }): ReactNode {
  const { sessionId } = session;
  const { machine } = useConnection();
  const { data: changes, error } = useChanges(sessionId);
  const [picked, setPicked] = useState<Picked>();
  const [committing, setCommitting] = useState(false);
  const [reviewing, setReviewing] = useState(false);
  const reload = (): void => outdate(machine, ["files", sessionId]);

  function body(): ReactNode {
    if (!changes)
      return error ? (
        <LoadFailed title="The changes did not load" error={error} retry={reload} />
      ) : (
        <Loading label="Asking git…" />
      );
    const { files, total, root, isRepository } = changes;
    if (total === 0) return <NoChanges sessionId={sessionId} isRepository={isRepository} />;
    const sum = (key: "added" | "removed"): number => files.reduce((lines, file) => lines + (file[key] ?? 0), 0);
    const cut = `These are the first ${files.length} of ${total} files. If the rest are built, add them to .gitignore.`;
    return (
      <>
        <div className="scroller changes">
          <Callout>{error?.message}</Callout>
          <ChangeList sessionId={sessionId} files={files} picked={picked} onPick={setPicked} />
          <Callout tone="warning">{total > files.length ? cut : undefined}</Callout>
        </div>
        {picked ? (
          <QuoteBar session={session} root={root} picked={picked} onCancel={() => setPicked(undefined)} />
        ) : (
          <div className="bottom-bar changes-bar">
            <p className="row-text">
              <span>
                {countOf(total, "file")} <DiffStat tool={{ added: sum("added"), removed: sum("removed") }} />
              </span>
              <span className="row-detail clip">Tap a line to quote it</span>
            </p>
            <button type="button" className="button" onClick={() => setReviewing(true)}>
              Review…
            </button>
            <button type="button" className="button primary" onClick={() => setCommitting(true)}>
              Commit…
            </button>
          </div>
        )}
      </>
    );
  }

  function closeSheet(): void {
    setCommitting(false);
    reload();
  }

  return (
    <>
      <TopBar title="Changes" subtitle={joinFacts(session.project.name, changes?.branch)} parent={chatPath(sessionId)}>
        <BarButton icon="refresh" label="Refresh" onClick={reload} />
        <BarButton icon="folder" label="Files" onClick={() => navigate(filesPath(sessionId))} />
      </TopBar>
      {body()}
      {reviewing && (
        <ReviewSheet
          session={session}
          subject="diff"
          onStarted={() => navigate(chatPath(sessionId))}
          onClose={() => setReviewing(false)}
        />
      )}
      {committing && changes && <CommitSheet session={session} changes={changes} onClose={closeSheet} />}
    </>
  );
}

function NoChanges({ sessionId, isRepository }: { sessionId: string; isRepository: boolean }): ReactNode {
  return (
    <Placeholder
      title={isRepository ? "No changes" : "Not a git repository"}
      action={
        <RouteLink className="button" to={filesPath(sessionId)}>
          Browse the files
        </RouteLink>
      }
    >
      {isRepository
        ? "Everything is committed. What the agent edits next will show here."
        : "Changes are found by git. Ask the agent to run git init, and they will show here."}
    </Placeholder>
  );
}
