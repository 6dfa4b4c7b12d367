import { useState } from "react";
import type { ReactNode } from "react";
import type { Session } from "../../../../../protocol/session.ts";
import { countOf } from "../../../lib/format.ts";
import { navigate } from "../../../lib/router.ts";
import { changesPath } from "../../../lib/routes.ts";
import { RestoreSheet } from "../../../restores/restore-sheet.tsx";
import { DiffStat } from "../../../ui/code.tsx";
import { CopyButton } from "../../../ui/copy-button.tsx";
import { Icon } from "../../../ui/icon.tsx";
import { Sheet } from "../../../ui/sheet.tsx";
import { howItEnded } from "./closing-line.tsx";
import type { EndedTurn } from "./placing.ts";

interface Props extends EndedTurn {
  session: Session;
  onClose: () => void;
}

/** What can be done with a turn that is over. */
export function TurnSheet({ session, turn, reply, onClose }: Props): ReactNode {
  const [next, setNext] = useState<"restore">();
  const { changes } = turn;
  if (next === "restore") return <RestoreSheet session={session} before={turn.id} onClose={onClose} />;
  return (
    <Sheet title={howItEnded(turn)} onClose={onClose}>
      {!session.reviewOf && (
        <div className="rows">
          <Action
            label="See its changes"
            detail={changes && (changes.files > 0 ? countOf(changes.files, "file") : "It changed no file")}
            onClick={() => navigate(changesPath(session.sessionId, { turn: turn.id }))}
          >
            {changes && <DiffStat tool={changes} />}
          </Action>
          <Action
            label="Restore…"
            detail="Put the files back as they were before it"
            onClick={() => setNext("restore")}
          />
        </div>
      )}
      {reply && <CopyButton text={reply.text} label="Copy the reply" />}
    </Sheet>
  );
}

function Action(props: { label: string; detail?: string; onClick: () => void; children?: ReactNode }): ReactNode {
  return (
    <button type="button" className="row" onClick={props.onClick}>
      <span className="row-text">
        <span>{props.label}</span>
        {props.detail && <span className="row-detail">{props.detail}</span>}
      </span>
      {props.children}
      <Icon name="chevron" size={16} />
    </button>
  );
}
