import "../../ui/tabs.css";
import { type ReactNode, use, useMemo, useState } from "react";
import { messageOf } from "../../../../protocol/errors.ts";
import type { KeysBody, Session } from "../../../../protocol/session.ts";
import { useConnection, useLink } from "../../connection/hooks.ts";
import { InSidePane, useKeyboard } from "../../lib/layout.ts";
import { navigate } from "../../lib/router.ts";
import { chatPath, shellPath, terminalPath } from "../../lib/routes.ts";
import { Callout } from "../../ui/callout.tsx";
import { RouteLink } from "../../ui/route-link.tsx";
import { KeyBar } from "./key-bar.tsx";
import { KeyCatcher } from "./key-catcher.tsx";
import { keyQueue } from "./key-queue.ts";
import { TerminalScreen } from "./terminal-screen.tsx";
import "./terminal.css";

/** A pane with its keys: the real keyboard where there is one, and buttons for a finger. */
export function LiveTerminal(props: { sessionId: string; isShell: boolean; onEnded?: () => void }): ReactNode {
  const { sessionId, isShell } = props;
  const { api } = useConnection();
  // Offline, the screen is old, and a key would be pressed blind.
  const isOnline = useLink((view) => view.status === "online");
  const enqueue = useMemo(
    () => keyQueue((body) => (isShell ? api.shells.press(sessionId, body) : api.pressKeys(sessionId, body))),
    [api, sessionId, isShell],
  );
  const [error, setError] = useState<string>();
  const [isCut, setCut] = useState(false);
  const [showsWhole, setShowsWhole] = useState(false);

  async function send(body: KeysBody): Promise<boolean> {
    setError(undefined);
    const failure = isOnline
      ? await enqueue(body).then(() => undefined, messageOf)
      : "You are offline, so the key was not sent.";
    setError(failure);
    return failure === undefined;
  }

  const screen = (
    <>
      {isCut && (
        <p className="terminal-note">
          <span>An attached terminal sets the width.</span>
          <button type="button" className="button quiet" onClick={() => setShowsWhole(!showsWhole)}>
            {showsWhole ? "Zoom" : "Fit"}
          </button>
        </p>
      )}
      <TerminalScreen {...props} showsWhole={showsWhole} onCut={setCut} />
      <Callout>{error}</Callout>
    </>
  );
  return useKeyboard() ? (
    <KeyCatcher send={(body) => void send(body)} onLeave={() => navigate(chatPath(sessionId))}>
      {screen}
    </KeyCatcher>
  ) : (
    <>
      {screen}
      <KeyBar send={send} isOnline={isOnline} runsLines={isShell} />
    </>
  );
}

/** Switches between the agent's terminal and the user's shell. The side pane has its own tabs. */
export function TerminalTabs({ session, isShell }: { session: Session | undefined; isShell: boolean }): ReactNode {
  if (use(InSidePane) || !session || session.hasTerminal === false || session.state === "saved") return null;
  return (
    <nav className="tabs" aria-label="Terminals">
      <RouteLink to={terminalPath(session.sessionId)} replace aria-current={isShell ? undefined : "page"}>
        Agent
      </RouteLink>
      <RouteLink to={shellPath(session.sessionId)} replace aria-current={isShell ? "page" : undefined}>
        Shell
      </RouteLink>
    </nav>
  );
}
