import { useState } from "react";
import type { ReactNode } from "react";
import type { Session } from "../../../../../protocol/session.ts";
import { ForkSheet } from "../../../forks/fork-sheet.tsx";
import { useCanFork } from "../../../forks/use-can-fork.ts";
import { countOf } from "../../../lib/format.ts";
import { navigate } from "../../../lib/router.ts";
import { changesPath } from "../../../lib/routes.ts";
import { RestoreSheet } from "../../../restores/restore-sheet.tsx";
import { ReviewSheet } from "../../../reviews/review-sheet.tsx";
import { ActionRow } from "../../../ui/action-row.tsx";
import { DiffStat } from "../../../ui/code.tsx";
import { CopyButton } from "../../../ui/copy-button.tsx";
import { Sheet } from "../../../ui/sheet.tsx";
import { howItEnded } from "./closing-line.tsx";
import { type EndedTurn, presentTurn } from "./placing.ts";
import { useTurns } from "./use-turns.ts";

interface Props extends EndedTurn {
  session: Session;
  onClose: () => void;
}

/** What can be done with a turn that is over. */
export function TurnSheet({ session, onClose, ...opened }: Props): ReactNode {
  const { reply } = opened;
  const turn = presentTurn(opened, useTurns(session.sessionId));
  const [next, setNext] = useState<"restore" | "fork" | "review">();
  const canFork = useCanFork(session);
  const changes = turn?.changes;
  if (turn && next === "restore") return <RestoreSheet session={session} before={turn.id} onClose={onClose} />;
  if (next === "review") return <ReviewSheet session={session} subject="reply" item={reply?.id} onClose={onClose} />;
  if (turn && next === "fork") return <ForkSheet session={session} after={turn.id} onClose={onClose} />;
  return (
    <Sheet title={turn ? howItEnded(turn) : "This reply"} onClose={onClose}>
      <div className="rows">
        {turn && !session.reviewOf && (
          <>
            <ActionRow
              label="See its changes"
              detail={changes && (changes.files > 0 ? countOf(changes.files, "file") : "It changed no file")}
              onClick={() => {
                // On a desktop the chat stays, and this sheet would cover the diff.
                onClose();
                navigate(changesPath(session.sessionId, { turn: turn.id }));
              }}
            >
              {changes && <DiffStat tool={changes} />}
            </ActionRow>
            <ActionRow
              label="Restore…"
              detail="Put the files back as they were before it"
              onClick={() => setNext("restore")}
            />
          </>
        )}
        {reply && !session.reviewOf && !session.missing && (
          <ActionRow label="Review…" detail="Ask another agent about this reply" onClick={() => setNext("review")} />
        )}
        {turn && canFork && (
          <ActionRow label="Fork…" detail="A new session that goes on from here" onClick={() => setNext("fork")} />
        )}
      </div>
      {reply && <CopyButton text={reply.text} label="Copy the reply" />}
    </Sheet>
  );
}
