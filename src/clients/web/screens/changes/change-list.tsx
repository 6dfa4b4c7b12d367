import { useMemo, useState } from "react";
import type { ReactNode } from "react";
import type { ChangedFile, ChangesQuery } from "../../../../protocol/changes.ts";
import { revealControls } from "../../../../protocol/text.ts";
import { joinFacts } from "../../lib/format.ts";
import { splitPath } from "../../lib/paths.ts";
import { filesPath } from "../../lib/routes.ts";
import { Callout } from "../../ui/callout.tsx";
import { DiffStat } from "../../ui/code.tsx";
import { Icon } from "../../ui/icon.tsx";
import { RouteLink } from "../../ui/route-link.tsx";
import { DiscardButton } from "./discard.tsx";
import { LineView } from "./line-view.tsx";
import type { Picked } from "./line-view.tsx";
import { diffLines } from "./lines.ts";
import { useDiff } from "./use-changes.ts";

interface Props {
  sessionId: string;
  /** What `files` was compared with, if not the last commit. */
  comparison?: ChangesQuery;
  canDiscard?: boolean;
  files: readonly ChangedFile[];
  /** Every file starts open, however many and long they are. */
  unfolded?: boolean;
  picked: Picked | undefined;
  onPick: (picked: Picked | undefined) => void;
}

/** With more than this, the list is the better overview, and the files start folded. */
const OPEN_AT_FIRST = { files: 6, lines: 300 };

export const STATUS_WORDS: Record<ChangedFile["status"], string> = {
  added: "New",
  untracked: "New",
  modified: "Changed",
  deleted: "Deleted",
  renamed: "Renamed",
  conflicted: "Conflict",
};

/** Each file folds open to its diff. */
export function ChangeList({ files, unfolded, ...rest }: Props): ReactNode {
  const [toggled, setToggled] = useState<ReadonlyMap<string, boolean>>(new Map());
  const [areFew] = useState(files.length <= OPEN_AT_FIRST.files);
  return files.map((file) => {
    const { path, status, added = 0, removed = 0 } = file;
    const isShort = added + removed > 0 && added + removed <= OPEN_AT_FIRST.lines;
    const open = toggled.get(path) ?? (unfolded || (areFew && isShort && status !== "deleted"));
    const { folder, name } = splitPath(revealControls(path));
    return (
      <article key={path} className="change" aria-label={path}>
        <button
          type="button"
          className="row change-head"
          aria-expanded={open}
          onClick={() => setToggled(new Map(toggled).set(path, !open))}
        >
          <Icon name="chevron" size={14} />
          <span className="row-text">
            <span className="change-name clip">{name}</span>
            <span className={`row-detail clip change-${status}`}>
              {joinFacts(
                file.isUncompared ? "May be unchanged" : file.onlyLineEnds ? "Only line ends" : STATUS_WORDS[status],
                folder,
              )}
            </span>
          </span>
          <DiffStat tool={file} />
        </button>
        {open && <FileChange {...rest} file={file} />}
      </article>
    );
  });
}

function FileChange({
  sessionId,
  comparison,
  canDiscard,
  file,
  picked,
  onPick,
}: Omit<Props, "files"> & { file: ChangedFile }): ReactNode {
  const { path, from, status } = file;
  const { data: diff, error } = useDiff(sessionId, file, comparison);
  const hunks = diff?.hunks;
  const lines = useMemo(() => diffLines(hunks ?? ""), [hunks]);
  return (
    <>
      <Callout>{error?.message}</Callout>
      {!diff && !error && <p className="change-note">Loading the diff…</p>}
      {from !== undefined && <p className="change-note verbatim">Was {revealControls(from)}</p>}
      {diff?.note && <p className="change-note">{diff.note}</p>}
      {lines.length > 0 && <LineView sessionId={sessionId} path={path} lines={lines} picked={picked} onPick={onPick} />}
      <div className="change-actions">
        {status !== "deleted" && (
          <RouteLink className="button quiet change-open" to={filesPath(sessionId, path)}>
            View the file
          </RouteLink>
        )}
        {canDiscard && status !== "conflicted" && <DiscardButton sessionId={sessionId} file={file} />}
      </div>
    </>
  );
}
