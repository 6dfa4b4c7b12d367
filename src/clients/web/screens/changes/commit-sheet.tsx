import type { ReactNode } from "react";
import type { Changes } from "../../../../protocol/changes.ts";
import { CodeTapError } from "../../../../protocol/errors.ts";
import type { Session } from "../../../../protocol/session.ts";
import { revealControls } from "../../../../protocol/text.ts";
import { useConnection } from "../../connection/hooks.ts";
import { useAction } from "../../lib/action.ts";
import { useDraft } from "../../lib/draft.ts";
import { countOf } from "../../lib/format.ts";
import { toggled } from "../../lib/lists.ts";
import { Callout } from "../../ui/callout.tsx";
import { ChoiceGroup } from "../../ui/choice.tsx";
import { Form, keepFocus } from "../../ui/form.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { TextBox } from "../../ui/text-box.tsx";
import { showToast } from "../../ui/toast.tsx";
import { ChangeList, STATUS_WORDS } from "./change-list.tsx";
import { useSeen } from "./use-seen.ts";
import { useTicks } from "./use-ticks.ts";

interface Props {
  session: Session;
  changes: Changes;
  onClose: () => void;
}

const NO_ANSWER =
  "No answer came, but git's hooks may still be running. Close this and check the result before you try again.";

export function CommitSheet({ session: { sessionId, state }, changes, onClose }: Props): ReactNode {
  const { api } = useConnection();
  const [message, setMessage] = useDraft(`commit.${sessionId}`);
  const ticks = useTicks(sessionId, changes.files);
  const seen = useSeen(sessionId, changes.files);
  const action = useAction();
  const { paths } = ticks;
  const ready = message.trim() !== "" && paths.length > 0 && !action.running;

  async function commit(): Promise<void> {
    const body = { message, paths, seen: seen.versionsOf(paths) };
    const done = await api.changes.commit(sessionId, body).catch(async (error: unknown) => {
      const code = error instanceof CodeTapError ? error.code : undefined;
      if (code === "conflict") await seen.lookAgain(paths).catch(() => undefined);
      throw code === "offline" ? new Error(NO_ANSWER) : error;
    });
    setMessage("");
    ticks.forget();
    showToast(`Committed ${countOf(done.files, "file")} as ${done.commit}`);
    onClose();
  }

  return (
    <Sheet title={`Commit to ${changes.branch}`} cancels onClose={onClose}>
      <Callout tone="warning">{state === "busy" ? "The agent is still working on these files." : undefined}</Callout>
      <Form className="commit-form" onSubmit={() => ready && action.run(commit)}>
        <TextBox label="Commit message" placeholder="What changed, and why" value={message} onChange={setMessage} />
        <button type="submit" className="button primary" disabled={!ready} onMouseDown={keepFocus}>
          {action.running ? "Committing…" : `Commit ${countOf(paths.length, "file")}`}
        </button>
      </Form>
      <Callout>{action.error}</Callout>
      {seen.changed.length > 0 && (
        <div className="commit-changed">
          <ChangeList unfolded sessionId={sessionId} files={seen.changed} picked={undefined} onPick={() => undefined} />
        </div>
      )}
      <ChoiceGroup
        multiple
        legend="Files"
        disabled={action.running}
        choices={changes.files.map(({ path, status }) => ({
          value: path,
          label: revealControls(path),
          detail: STATUS_WORDS[status],
        }))}
        chosen={paths}
        onChoose={(path) => ticks.set(toggled(paths, path))}
      />
      {changes.files.length > 1 && (
        <button
          type="button"
          className="button quiet"
          disabled={action.running}
          onClick={() => ticks.set(paths.length > 0 ? [] : changes.files.map(({ path }) => path))}
        >
          {paths.length > 0 ? "Untick all" : "Tick all"}
        </button>
      )}
    </Sheet>
  );
}
