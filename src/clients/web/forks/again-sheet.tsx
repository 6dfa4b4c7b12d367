import "./forks.css";
import { useState } from "react";
import type { ReactNode } from "react";
import type { TextItem } from "../../../protocol/item.ts";
import type { Session } from "../../../protocol/session.ts";
import { notedFiles, withoutUploads } from "../../../protocol/upload-rules.ts";
import { useConnection } from "../connection/hooks.ts";
import { PRESENT, useApiQuery } from "../connection/queries.ts";
import { useAction } from "../lib/action.ts";
import { clearDraft, useEditedDraft } from "../lib/draft.ts";
import { isRefusal } from "../lib/failures.ts";
import { countOf } from "../lib/format.ts";
import { toggled } from "../lib/lists.ts";
import { PlanView } from "../restores/restore-sheet.tsx";
import { Callout } from "../ui/callout.tsx";
import { type Choice, ChoiceGroup } from "../ui/choice.tsx";
import { Form, keepFocus } from "../ui/form.tsx";
import { Sheet } from "../ui/sheet.tsx";
import { TextBox } from "../ui/text-box.tsx";
import { startFork } from "./start-fork.ts";

const UNRECORDED = "The files of that point were not recorded for this session.";

interface Props {
  session: Session;
  prompt: TextItem;
  onClose: () => void;
}

/** Restores the files to before a prompt and forks with an edited prompt. The edit survives an error and a reload. */
export function AgainSheet({ session: { sessionId, lastTurn }, prompt, onClose }: Props): ReactNode {
  const { api } = useConnection();
  const draft = `again.${sessionId}.${prompt.id}`;
  const [text, setText] = useEditedDraft(draft, withoutUploads(prompt.text));
  const [unticked, setUnticked] = useState<string[]>([]);
  const action = useAction();
  const { data, error, refetch } = useApiQuery(
    ["restore-plan", sessionId, prompt.id, lastTurn?.endedAt],
    async () => (prompt.at === undefined ? null : api.restores.planAt(sessionId, prompt.at)),
    PRESENT,
  );
  const plan = isRefusal(error) ? null : data;
  const attached = (prompt.images ?? 0) + notedFiles(prompt.text).length;
  const choices: Choice[] = [
    ...(attached > 0 ? [{ value: "uploads", label: `Attach its ${countOf(attached, "file")} again` }] : []),
    ...(plan && (plan.total > 0 || lastTurn?.outcome === "running")
      ? [{ value: "restore", label: "Restore the files first", detail: "You can undo that in this chat" }]
      : []),
  ];
  const chosen = choices.map(({ value }) => value).filter((value) => !unticked.includes(value));
  const [withUploads, restore] = [chosen.includes("uploads"), chosen.includes("restore")];
  const force = restore ? plan?.changedSince : undefined;
  const isReady = plan !== undefined && (text.trim() !== "" || withUploads) && !action.running;

  async function send(): Promise<void> {
    try {
      await startFork(api, sessionId, { beforeItem: prompt.id, prompt: text, withUploads, restore, force });
    } catch (refusal) {
      const now = (await refetch()).data?.changedSince;
      // More files have changed. The new plan and the button show that, so no error is needed.
      if (restore && now?.some((path) => !force?.includes(path))) return;
      throw refusal;
    }
    clearDraft(draft, text);
  }

  return (
    <Sheet title="Edit and send again" cancels onClose={onClose}>
      <Form className="again-form" onSubmit={() => isReady && action.run(send)}>
        <TextBox label="Edited prompt" value={text} onChange={setText} />
        {choices.length > 0 && (
          <ChoiceGroup
            legend="Options"
            multiple
            disabled={action.running}
            choices={choices}
            chosen={chosen}
            onChoose={(value) => setUnticked(toggled(unticked, value))}
          />
        )}
        {plan && restore && <PlanView plan={plan} />}
        {plan === null && (
          <Callout tone="warning">{`${error?.message ?? UNRECORDED} They stay as they are now.`}</Callout>
        )}
        <Callout>{action.error ?? (plan === undefined ? error?.message : undefined)}</Callout>
        <button
          type="submit"
          className={force?.length ? "button danger" : "button primary"}
          disabled={!isReady}
          onMouseDown={keepFocus}
        >
          {action.running ? "Starting…" : force?.length ? "Overwrite and send" : restore ? "Restore and send" : "Send"}
        </button>
      </Form>
      <p className="sheet-note">
        The edited prompt goes to a fork of the conversation up to this point. This session stays as it is.
      </p>
    </Sheet>
  );
}
