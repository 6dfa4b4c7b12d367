import type { ReactNode } from "react";
import type { Session } from "../../../../protocol/session.ts";
import { useAdapter } from "../../connection/adapters.tsx";
import { useConnection } from "../../connection/hooks.ts";
import { useAction } from "../../lib/action.ts";
import { joinFacts } from "../../lib/format.ts";
import { Callout } from "../../ui/callout.tsx";
import { CopyButton } from "../../ui/copy-button.tsx";
import { Facts } from "../../ui/facts.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { SessionLabels } from "./session-labels.tsx";

export function SessionMenu({ session, onClose }: { session: Session; onClose: () => void }): ReactNode {
  const { api } = useConnection();
  const adapter = useAdapter(session.adapter);
  const action = useAction();
  const live = session.state !== "saved";
  const command = live
    ? `codetap attach ${session.sessionId.slice(0, 8)}`
    : `codetap --resume ${session.sessionId.slice(0, 8)}`;
  const facts = {
    Title: session.title,
    Agent: joinFacts(adapter?.displayName ?? session.adapter, adapter?.version),
    Account: session.account,
    Folder: session.cwd,
    Branch: session.branch,
  };

  async function closeSession(): Promise<void> {
    await api.close(session.sessionId);
    onClose();
  }

  return (
    <Sheet title="Session" onClose={onClose}>
      <Facts facts={facts} />
      <SessionLabels session={session} />
      {session.hasTerminal !== false && !session.missing && (
        <section>
          <h3 className="section-title">Continue at your desk</h3>
          <div className="rows">
            <div className="attach-command">
              <code>{command}</code>
              <CopyButton text={command} />
            </div>
          </div>
        </section>
      )}
      {live && (
        <>
          <Callout>{action.error}</Callout>
          <button
            type="button"
            className="button danger"
            disabled={action.running}
            onClick={() => action.run(closeSession)}
          >
            {session.byHand ? "Stop following" : "Close session"}
          </button>
          <p className="sheet-note">
            {session.byHand
              ? "You started this agent by hand. It goes on running in its own terminal."
              : "This ends the agent. Its conversation stays, and you can resume it."}
          </p>
        </>
      )}
    </Sheet>
  );
}
