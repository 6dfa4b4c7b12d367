import { use, useState } from "react";
import type { ReactNode } from "react";
import type { Changes } from "../../../../protocol/changes.ts";
import type { Session } from "../../../../protocol/session.ts";
import { outdate } from "../../connection/cache.ts";
import { useConnection } from "../../connection/hooks.ts";
import { countOf, joinFacts } from "../../lib/format.ts";
import { InSidePane } from "../../lib/layout.ts";
import { goBack, navigate } from "../../lib/router.ts";
import { chatPath, filesPath } from "../../lib/routes.ts";
import { RestoreSheet } from "../../restores/restore-sheet.tsx";
import { ReviewSheet } from "../../reviews/review-sheet.tsx";
import { ShipBar } from "../../shipping/ship-bar.tsx";
import { Callout } from "../../ui/callout.tsx";
import { DiffStat } from "../../ui/code.tsx";
import { NotLoaded, Placeholder } from "../../ui/placeholder.tsx";
import { RouteLink } from "../../ui/route-link.tsx";
import { BarButton, TopBar } from "../../ui/top-bar.tsx";
import { ChangeList } from "./change-list.tsx";
import { CommentsBar } from "./comments-bar.tsx";
import { CommitSheet } from "./commit-sheet.tsx";
import { ComparisonPicker, LeftOut, useComparison } from "./comparison.tsx";
import type { Comparison } from "./comparison.tsx";
import { LastDiscard } from "./discard.tsx";
import type { Picked } from "./line-view.tsx";
import { QuoteBar } from "./quote-bar.tsx";
import { useChanges } from "./use-changes.ts";

export function ChangesScreen({ session }: { session: Session }): ReactNode {
  const { sessionId } = session;
  const { machine } = useConnection();
  const comparison = useComparison();
  const { turn, since } = comparison;
  const isUncommitted = turn === undefined && since === undefined;
  const { data: changes, error } = useChanges(sessionId, comparison);
  const [picked, setPicked] = useState<Picked>();
  const [committing, setCommitting] = useState(false);
  const [reviewing, setReviewing] = useState(false);
  const [restoring, setRestoring] = useState(false);
  const isAside = use(InSidePane);
  const reload = (): void => outdate(machine, ["files", sessionId]);

  function body(): ReactNode {
    if (!changes && since === "session" && !session.lastTurn)
      return (
        <Placeholder title="No turn yet">
          CodeTap records the files from a session's first turn on. Until then, compare with the last commit.
        </Placeholder>
      );
    if (!changes)
      return <NotLoaded loading="Asking git…" failed="The changes did not load" error={error} retry={reload} />;
    const { files, total, leftOut = [] } = changes;
    if (total + leftOut.length === 0) return <NoChanges sessionId={sessionId} changes={changes} {...comparison} />;
    const cut = `These are the first ${files.length} of ${total} files. If the rest are build output, add them to .gitignore.`;
    return (
      <div className="scroller changes">
        <Callout>{error?.message}</Callout>
        <ChangeList
          key={since}
          sessionId={sessionId}
          comparison={comparison}
          canDiscard={isUncommitted}
          files={files}
          picked={picked}
          onPick={setPicked}
        />
        <Callout tone="warning">{total > files.length ? cut : undefined}</Callout>
        <LeftOut changes={changes} />
      </div>
    );
  }

  function bar({ files, total, root, leftOut = [] }: Changes): ReactNode {
    if (picked) return <QuoteBar session={session} root={root} picked={picked} onDone={() => setPicked(undefined)} />;
    if (total + leftOut.length === 0) return null;
    const sum = (key: "added" | "removed"): number => files.reduce((lines, file) => lines + (file[key] ?? 0), 0);
    return (
      <div className="bottom-bar changes-bar">
        <p className="row-text">
          <span>
            {countOf(total, "file")} <DiffStat tool={{ added: sum("added"), removed: sum("removed") }} />
          </span>
          <span className="row-detail clip">Pick lines to comment on</span>
        </p>
        {isUncommitted && (
          <>
            <button type="button" className="button" onClick={() => setReviewing(true)}>
              Review…
            </button>
            <button type="button" className="button primary" onClick={() => setCommitting(true)}>
              Commit…
            </button>
          </>
        )}
        {turn && (
          <button type="button" className="button" onClick={() => setRestoring(true)}>
            Restore…
          </button>
        )}
      </div>
    );
  }

  function closeSheet(): void {
    setCommitting(false);
    reload();
  }

  return (
    <>
      <TopBar
        title={turn ? "This turn's changes" : "Changes"}
        subtitle={joinFacts(
          session.project.name,
          changes?.branch ?? session.branch,
          changes?.base && `against ${changes.base}`,
        )}
        parent={chatPath(sessionId)}
        isNested={turn !== undefined}
      >
        <BarButton icon="refresh" label="Refresh" onClick={reload} />
        {!isAside && <BarButton icon="folder" label="Files" onClick={() => navigate(filesPath(sessionId))} />}
      </TopBar>
      {!turn && changes?.isRepository !== false && <ShipBar sessionId={sessionId} />}
      {!turn && <ComparisonPicker sessionId={sessionId} since={since} />}
      <LastDiscard sessionId={sessionId} />
      {body()}
      {/* Comments stay when their diff is gone, since the agent may commit at any moment. */}
      <CommentsBar sessionId={sessionId} />
      {changes && bar(changes)}
      {restoring && turn && (
        <RestoreSheet
          session={session}
          before={turn}
          onDone={() => goBack(chatPath(sessionId))}
          onClose={() => setRestoring(false)}
        />
      )}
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

function NoChanges({
  sessionId,
  changes,
  turn,
  since,
}: Comparison & { sessionId: string; changes: Changes }): ReactNode {
  const { isRepository, base, largestFileMb } = changes;
  const isOfCheckpoints = turn !== undefined || since === "session";
  const when = turn ? "in this turn" : "since the session began";
  const why = isOfCheckpoints
    ? `No file changed ${when}. Files that git ignores, and files over ${largestFileMb} MB, are not recorded.`
    : !isRepository
      ? "There is no last commit here. Compare with the session's start, or ask the agent to run git init."
      : base
        ? `This branch has nothing that ${base} lacks.`
        : "Everything is committed. To see what the agent has committed, compare with the session's start.";
  return (
    <Placeholder
      title={isRepository || isOfCheckpoints ? "No changes" : "Not a git repository"}
      action={
        <RouteLink className="button" to={filesPath(sessionId)}>
          Browse the files
        </RouteLink>
      }
    >
      {why}
    </Placeholder>
  );
}
