import "./tasks.css";
import { useState } from "react";
import type { ReactNode } from "react";
import { nameFiles } from "../../../../protocol/restore-text.ts";
import type { RemoveQuery, Task, Unsaved } from "../../../../protocol/task.ts";
import { useConnection } from "../../connection/hooks.ts";
import { PRESENT, useApiQuery } from "../../connection/queries.ts";
import { useAction } from "../../lib/action.ts";
import { isRefusal } from "../../lib/failures.ts";
import { navigate } from "../../lib/router.ts";
import { Callout } from "../../ui/callout.tsx";
import { ChoiceGroup } from "../../ui/choice.tsx";
import { NotLoaded } from "../../ui/placeholder.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { NameList } from "./name-list.tsx";

const KINDS: [Exclude<keyof Unsaved, "fingerprint">, string][] = [
  ["edited", "Edited files"],
  ["untracked", "New files"],
  ["ignored", "Files that git ignores"],
  ["commits", "Unmerged commits"],
];
const DISCARD = { value: "discard", label: "Discard this work", detail: "It cannot be brought back." };

interface Props {
  what: "task" | "worktree";
  id: string;
  note: string;
  readUnsaved: () => Promise<Unsaved>;
  onRemove: (query: RemoveQuery) => Promise<void>;
  onClose: () => void;
}

export function RemoveSheet({ task: { taskId }, onClose }: { task: Task; onClose: () => void }): ReactNode {
  const { tasks } = useConnection().api;
  return (
    <RemovalSheet
      what="task"
      id={taskId}
      note="This ends its agent, and deletes its worktree and branch. Its conversation stays."
      readUnsaved={() => tasks.unsaved(taskId)}
      onRemove={(query) => tasks.remove(taskId, query).then(() => navigate("/tasks", { replace: true }))}
      onClose={onClose}
    />
  );
}

/** Lists the work that exists nowhere else, and deletes it only if the user ticks a box for that. */
export function RemovalSheet({ what, id, note, readUnsaved, onRemove, onClose }: Props): ReactNode {
  const { data: unsaved, error, refetch } = useApiQuery(["unsaved", id], readUnsaved, PRESENT);
  // The tick counts only for the list that was shown when it was made.
  const [ticked, setTicked] = useState<{ seen: string | undefined }>();
  const seen = unsaved?.fingerprint;
  const discard = ticked !== undefined && ticked.seen === seen;
  const action = useAction();
  const kinds = KINDS.filter(([kind]) => unsaved?.[kind].length);
  const [wasRefused, setRefused] = useState(false);
  // The tick is also needed if the work cannot be listed, or if git found more than the list shows.
  const needsDiscard = kinds.length > 0 || wasRefused || (!unsaved && error !== null);

  async function remove(): Promise<void> {
    try {
      await onRemove({ discard, seen });
    } catch (refusal) {
      // The worker may have done more since the list was made.
      void refetch();
      if (isRefusal(refusal)) setRefused(true);
      throw refusal;
    }
  }

  return (
    <Sheet title={`Remove the ${what}`} cancels onClose={onClose}>
      <p className="sheet-note">{note}</p>
      {!unsaved && (
        <NotLoaded
          loading="Looking for unsaved work…"
          failed="Its work could not be listed"
          error={error}
          retry={refetch}
        />
      )}
      <Callout tone="warning">{kinds.length > 0 ? `This work exists only in the ${what}.` : undefined}</Callout>
      {kinds.map(([kind, title]) => (
        <section key={kind} aria-label={title}>
          <h3 className="section-title">{title}</h3>
          <NameList names={unsaved?.[kind] ?? []} />
        </section>
      ))}
      {unsaved && unsaved.remade.length > 0 && (
        <p className="sheet-note">These came from the set-up or a build, and go too: {nameFiles(unsaved.remade)}.</p>
      )}
      {needsDiscard && (
        <ChoiceGroup
          legend="To remove it anyway"
          multiple
          choices={[DISCARD]}
          chosen={discard ? [DISCARD.value] : []}
          onChoose={() => setTicked(discard ? undefined : { seen })}
        />
      )}
      <Callout>{action.error}</Callout>
      {(unsaved !== undefined || needsDiscard) && (
        <button
          type="button"
          className="button danger"
          disabled={action.running || (needsDiscard && !discard)}
          onClick={() => action.run(remove)}
        >
          {needsDiscard ? "Discard and remove" : "Remove"}
        </button>
      )}
    </Sheet>
  );
}
