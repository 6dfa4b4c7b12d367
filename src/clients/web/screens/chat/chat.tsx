import "./chat.css";
import { useEffect, useState } from "react";
import type { ReactNode } from "react";
import { withAccount } from "../../../../protocol/account-text.ts";
import type { TextItem } from "../../../../protocol/item.ts";
import type { Session } from "../../../../protocol/session.ts";
import { explainOutcome } from "../../../../protocol/turn-text.ts";
import { useAdapter } from "../../connection/adapters.ts";
import { useConnection, useLink } from "../../connection/hooks.ts";
import { useSession } from "../../connection/queries.ts";
import { PromptSheet } from "../../forks/prompt-sheet.tsx";
import { useCanFork } from "../../forks/use-can-fork.ts";
import { joinFacts } from "../../lib/format.ts";
import { SIDE_CLOSED, usePaneCount } from "../../lib/layout.ts";
import { navigate, useRoute } from "../../lib/router.ts";
import { changesPath, chatPath, shellPath, terminalPath } from "../../lib/routes.ts";
import { useStored } from "../../lib/stored.ts";
import { RequestCard } from "../../requests/request-card.tsx";
import { SendOwnFindings } from "../../reviews/send-back.tsx";
import { Callout } from "../../ui/callout.tsx";
import { NotLoaded } from "../../ui/placeholder.tsx";
import { BarButton, TopBar } from "../../ui/top-bar.tsx";
import { ServerBar } from "../preview/server-bar.tsx";
import { Announcement } from "./announcement.tsx";
import { Composer } from "./composer/composer.tsx";
import { StatusLine } from "./composer/status-line.tsx";
import { LimitBar } from "./limit-bar.tsx";
import { MoveSheet } from "./move-sheet.tsx";
import { OriginBar } from "./origin-bar.tsx";
import { ResumeBar } from "./resume-bar.tsx";
import { SessionMenu } from "./session-menu.tsx";
import { SettingsSheet } from "./settings-sheet.tsx";
import { useFollowEnd } from "./timeline/follow-end.ts";
import { TimelineView } from "./timeline/timeline-view.tsx";
import { TrimSheet } from "./trim/trim-sheet.tsx";
import type { EndedTurn } from "./turns/placing.ts";
import { TurnSheet } from "./turns/turn-sheet.tsx";

export function Chat({ sessionId }: { sessionId: string }): ReactNode {
  const { data: session, error, refetch } = useSession(sessionId);

  // The address may hold a conversation's id, but the link knows sessions only by their own.
  const ownId = session?.sessionId;
  useEffect(() => {
    if (ownId !== undefined && ownId !== sessionId) navigate(chatPath(ownId), { replace: true });
  }, [ownId, sessionId]);

  if (session?.sessionId === sessionId) return <OpenChat session={session} />;
  return (
    <>
      <TopBar title="Session" parent="/" />
      <NotLoaded loading="Opening the session…" failed="This session did not open" error={error} retry={refetch} />
    </>
  );
}

function OpenChat({ session }: { session: Session }): ReactNode {
  const { sessionId } = session;
  const { link } = useConnection();
  const adapter = useAdapter(session.adapter);
  const [request, ...behind] = useLink((view) => view.requests).filter((other) => other.sessionId === sessionId);
  const [sheet, setSheet] = useState<"settings" | "menu" | "trim" | "move">();
  const [openTurn, setOpenTurn] = useState<EndedTurn>();
  const [openPrompt, setOpenPrompt] = useState<TextItem>();
  const canFork = useCanFork(session);
  const follow = useFollowEnd(sessionId);
  useEffect(() => link.watch(sessionId), [link, sessionId]);

  const openSettings = (): void => setSheet("settings");
  const closeSheet = (): void => setSheet(undefined);
  return (
    <>
      <TopBar
        title={session.title}
        subtitle={joinFacts(
          adapter && withAccount(adapter.displayName, session.account),
          session.project.name,
          session.branch,
        )}
        parent="/"
      >
        {session.missing !== "folder" && <Beside session={session} />}
        <BarButton icon="more" label="More" onClick={() => setSheet("menu")} />
      </TopBar>
      <OriginBar session={session} />
      <Announcement session={session} />
      <ServerBar sessionId={sessionId} />
      <TimelineView
        session={session}
        follow={follow}
        onOpenTurn={setOpenTurn}
        onOpenPrompt={canFork ? setOpenPrompt : undefined}
      />
      <div className="chat-dock">
        <Callout tone="warning">{session.trouble}</Callout>
        <Callout>{unsaidFailure(session)}</Callout>
        {session.state === "saved" && <ResumeBar session={session} />}
        {session.reviewOf && <SendOwnFindings sessionId={sessionId} reviewOf={session.reviewOf} />}
        {session.limitWait && !request && (
          <LimitBar sessionId={sessionId} wait={session.limitWait} onMove={() => setSheet("move")} />
        )}
        {request && <RequestCard key={request.id} request={request} behind={behind.length} />}
        <Composer
          session={session}
          atDialog={request?.kind === "dialog"}
          inFront={(openTurn ?? openPrompt) ? "turn" : (sheet ?? request?.id)}
          onSent={follow.jumpToEnd}
          onOpenSettings={openSettings}
        />
        <StatusLine
          session={session}
          onOpenSettings={openSettings}
          onOpenTrim={adapter?.canTrim === false ? undefined : () => setSheet("trim")}
          onJumpToEnd={follow.farFromEnd ? follow.jumpToEnd : undefined}
        />
      </div>
      {sheet === "settings" && <SettingsSheet session={session} onClose={closeSheet} />}
      {sheet === "trim" && <TrimSheet session={session} onClose={closeSheet} />}
      {openTurn && <TurnSheet session={session} {...openTurn} onClose={() => setOpenTurn(undefined)} />}
      {openPrompt && <PromptSheet session={session} prompt={openPrompt} onClose={() => setOpenPrompt(undefined)} />}
      {sheet === "menu" && <SessionMenu session={session} onMove={() => setSheet("move")} onClose={closeSheet} />}
      {sheet === "move" && <MoveSheet session={session} onClose={closeSheet} />}
    </>
  );
}

/** The desktop's side pane has tabs for these. */
function Beside({ session: { sessionId, state, hasTerminal } }: { session: Session }): ReactNode {
  const [isClosed] = useStored(SIDE_CLOSED);
  const isOnChat = useRoute().screen === "chat";
  if (usePaneCount() === 3 && !(isClosed && isOnChat)) return null;
  return (
    <>
      <BarButton icon="changes" label="Changes" onClick={() => navigate(changesPath(sessionId))} />
      {state !== "saved" && hasTerminal !== false ? (
        <BarButton icon="terminal" label="Terminal" onClick={() => navigate(terminalPath(sessionId))} />
      ) : (
        <BarButton icon="terminal" label="Shell" onClick={() => navigate(shellPath(sessionId))} />
      )}
    </>
  );
}

/** A refused prompt may leave no item in the conversation, so its reason is shown here. Other failures have an item. */
function unsaidFailure({ state, lastTurn }: Session): string | undefined {
  return state === "idle" && lastTurn?.outcome === "refused" ? explainOutcome(lastTurn) : undefined;
}
