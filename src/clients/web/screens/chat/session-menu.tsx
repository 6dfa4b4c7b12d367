import { useState } from "react";
import type { ReactNode } from "react";
import type { Session } from "../../../../protocol/session.ts";
import { useAdapter } from "../../connection/adapters.ts";
import { useConnection } from "../../connection/hooks.ts";
import { PRESENT, useApiQuery } from "../../connection/queries.ts";
import { ForkSheet } from "../../forks/fork-sheet.tsx";
import { useCanFork } from "../../forks/use-can-fork.ts";
import { useAction } from "../../lib/action.ts";
import { joinFacts } from "../../lib/format.ts";
import { ActionRow } from "../../ui/action-row.tsx";
import { Callout } from "../../ui/callout.tsx";
import { CopyButton } from "../../ui/copy-button.tsx";
import { Facts } from "../../ui/facts.tsx";
import { onDemand } from "../../ui/on-demand.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { SessionLabels } from "./session-labels.tsx";

const RemoveWorktree = onDemand(
  "the worktree",
  async () => (await import("../../forks/remove-worktree.tsx")).RemoveWorktree,
);

interface Props {
  session: Session;
  onMove: () => void;
  onClose: () => void;
}

export function SessionMenu({ session, onMove, onClose }: Props): ReactNode {
  const { api } = useConnection();
  const adapter = useAdapter(session.adapter);
  const action = useAction();
  const [next, setNext] = useState<"fork" | "worktree">();
  const canFork = useCanFork(session);
  const canMove = !session.reviewOf && !session.byHand && session.missing !== "folder";
  const worktrees = useApiQuery(["worktrees"], () => api.forks.worktrees(), PRESENT).data;
  const site = worktrees?.find(({ worktree }) => `${session.cwd}/`.startsWith(`${worktree}/`));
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

  if (next === "fork") return <ForkSheet session={session} onClose={onClose} />;
  if (next === "worktree" && site) return <RemoveWorktree site={site} onClose={onClose} />;
  return (
    <Sheet title="Session" onClose={onClose}>
      <Facts facts={facts} />
      <SessionLabels session={session} />
      {(canFork || canMove || site) && (
        <div className="rows">
          {canFork && (
            <ActionRow label="Fork…" detail="A new session with this conversation" onClick={() => setNext("fork")} />
          )}
          {canMove && <ActionRow label="Move…" detail="Go on with another agent or account" onClick={onMove} />}
          {site && <ActionRow label="Remove its worktree…" detail={site.branch} onClick={() => setNext("worktree")} />}
        </div>
      )}
      {!session.byHand && !session.headless && !session.missing && (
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
