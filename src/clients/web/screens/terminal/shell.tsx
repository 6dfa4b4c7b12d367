import { type ReactNode, useState } from "react";
import { codeBlock, escapeMentions } from "../../../../protocol/text.ts";
import { useConnection } from "../../connection/hooks.ts";
import { PRESENT, useApiQuery, useSession } from "../../connection/queries.ts";
import { useAction } from "../../lib/action.ts";
import { appendToDraft, sessionDraft } from "../../lib/draft.ts";
import { folderName } from "../../lib/paths.ts";
import { navigate } from "../../lib/router.ts";
import { chatPath } from "../../lib/routes.ts";
import { Callout } from "../../ui/callout.tsx";
import { Code } from "../../ui/code.tsx";
import { CopyButton } from "../../ui/copy-button.tsx";
import { NotLoaded, Placeholder } from "../../ui/placeholder.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { BarButton, TopBar } from "../../ui/top-bar.tsx";
import { LiveTerminal, TerminalTabs } from "./live-terminal.tsx";

/** The user's own shell in the session's folder. Coming here starts it, and leaving does not end it. */
export function Shell({ sessionId }: { sessionId: string }): ReactNode {
  const { data: session } = useSession(sessionId);
  const [starts, setStarts] = useState(0);
  const [hasEnded, setEnded] = useState(false);
  const [showsOutput, setShowsOutput] = useState(false);
  const { data, error, refetch } = useApiQuery(["shell", sessionId, starts], (api) => api.shells.open(sessionId), {
    ...PRESENT,
    enabled: !hasEnded,
  });

  function startAgain(): void {
    setStarts(starts + 1);
    setEnded(false);
  }

  return (
    <>
      <TopBar title="Shell" subtitle={session && folderName(session.cwd)} parent={chatPath(sessionId)}>
        {data && !hasEnded && <BarButton icon="chat" label="Output" onClick={() => setShowsOutput(true)} />}
        <TerminalTabs session={session} isShell />
      </TopBar>
      {hasEnded ? (
        <Placeholder
          title="The shell has ended"
          action={
            <button type="button" className="button" onClick={startAgain}>
              Start another
            </button>
          }
        />
      ) : data ? (
        <LiveTerminal sessionId={session?.sessionId ?? sessionId} isShell onEnded={() => setEnded(true)} />
      ) : (
        <NotLoaded loading="Starting your shell…" failed="The shell did not start" error={error} retry={refetch} />
      )}
      {showsOutput && <OutputSheet sessionId={sessionId} onClose={() => setShowsOutput(false)} />}
    </>
  );
}

function OutputSheet({ sessionId, onClose }: { sessionId: string; onClose: () => void }): ReactNode {
  const { shells } = useConnection().api;
  const { data: text, error } = useApiQuery(["shell", sessionId, "output"], () => shells.output(sessionId), PRESENT);
  const action = useAction();

  function quote(output: string): void {
    appendToDraft(sessionDraft(sessionId), `${codeBlock(escapeMentions(output))}\n\n`);
    onClose();
    navigate(chatPath(sessionId));
  }

  return (
    <Sheet title="Last output" onClose={onClose}>
      <Callout>{error?.message ?? action.error}</Callout>
      {text === "" && <p className="sheet-note">Nothing has been printed yet.</p>}
      {text && (
        <>
          <div className="scroller shell-output" tabIndex={0}>
            <Code text={text} />
          </div>
          <button type="button" className="button primary" onClick={() => quote(text)}>
            Quote in the chat
          </button>
          <CopyButton text={text} />
        </>
      )}
      <button
        type="button"
        className="button danger"
        onClick={() => action.run(() => shells.close(sessionId).then(onClose))}
      >
        End the shell
      </button>
    </Sheet>
  );
}
