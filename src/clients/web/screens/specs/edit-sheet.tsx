import { useState } from "react";
import type { ReactNode } from "react";
import { CodeTapError } from "../../../../protocol/errors.ts";
import type { Spec } from "../../../../protocol/spec.ts";
import { useConnection } from "../../connection/hooks.ts";
import { useAction } from "../../lib/action.ts";
import { Callout } from "../../ui/callout.tsx";
import { ChoiceGroup } from "../../ui/choice.tsx";
import { LITERAL_INPUT } from "../../ui/form.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { useEditDraft } from "./edit-draft.ts";
import type { EditDraft } from "./edit-draft.ts";
import { EditFields } from "./edit-fields.tsx";
import { FilePicker, FileRow } from "./file-picker.tsx";

const VIEWS = [
  { value: "fields", label: "Fields" },
  { value: "file", label: "Whole file" },
];

/** Only Save and Cancel end an edit. A tap beside the sheet, Back and a reload keep it for the next time. */
export function EditSheet({ spec: opened, onClose }: { spec: Spec; onClose: () => void }): ReactNode {
  const { api } = useConnection();
  const action = useAction();
  const [spec, setSpec] = useState(opened);
  const draft = useEditDraft(spec);
  const { edit, attachments, change } = draft;
  const [chosen, setChosen] = useState("fields");
  const hasFields = [edit.title, edit.description, edit.criteria].some((part) => part !== undefined);
  // The app cannot convert between fields and Markdown, so an edit in one view disables the other. A broken spec has no
  // fields.
  const forced = hasFields ? "fields" : edit.text !== undefined || spec.problems.length > 0 ? "file" : undefined;
  const view = forced ?? chosen;

  async function save(): Promise<void> {
    const { id, root: cwd, hash } = spec;
    const detach = edit.detach?.filter((name) => spec.attachments.some((file) => file.name === name));
    const replaces = edit.text === undefined ? undefined : spec.text;
    try {
      await api.specs.update(id, { cwd, hash, replaces, ...edit, detach, attachments: attachments.files });
    } catch (error) {
      if (!(error instanceof CodeTapError && error.code === "conflict")) throw error;
      const now = await api.specs.get(cwd, id);
      if (now.hash === hash && now.text === spec.text) throw error;
      return setSpec(now);
    }
    draft.drop();
    onClose();
  }

  return (
    <Sheet title="Edit the spec" tall cancels onCancel={draft.drop} onClose={onClose}>
      <div className="scroller spec-form">
        <ChoiceGroup
          legend={forced && spec.problems.length === 0 ? "Edit as · save or cancel to switch" : "Edit as"}
          compact
          choices={VIEWS.map((one) => ({ ...one, disabled: forced !== undefined && one.value !== forced }))}
          chosen={[view]}
          onChoose={setChosen}
        />
        {draft.isRestored && <p className="spec-note">These are your unsaved changes. Cancel drops them.</p>}
        {view === "file" ? (
          <textarea
            {...LITERAL_INPUT}
            className="field spec-source"
            aria-label="The file"
            value={edit.text ?? spec.text}
            onChange={({ target }) => change({ text: target.value })}
          />
        ) : (
          <EditFields spec={spec} edit={edit} change={change} />
        )}
        <EditAttachments spec={spec} draft={draft} />
      </div>
      {draft.isStale && (
        <>
          <Callout tone="warning">The spec has changed since you began. What you typed is kept.</Callout>
          <details className="spec-present">
            <summary>The file as it is now</summary>
            <pre className="code verbatim" tabIndex={0}>
              {spec.text}
            </pre>
          </details>
        </>
      )}
      <Callout>{action.error}</Callout>
      <button
        type="button"
        className="button primary"
        disabled={action.running || attachments.pending > 0}
        onClick={() => action.run(save)}
      >
        {draft.isStale ? "Save over the other change" : "Save"}
      </button>
    </Sheet>
  );
}

/** An attachment that Save will delete stays in the list, so that the user sees what will go. */
function EditAttachments({ spec, draft }: { spec: Spec; draft: EditDraft }): ReactNode {
  const { detach = [] } = draft.edit;
  return (
    <>
      <h3 className="section-title">Attachments</h3>
      {spec.attachments.length > 0 && (
        <ul className="rows">
          {spec.attachments.map(({ name }) =>
            detach.includes(name) ? (
              <li key={name} className="spec-file spec-file-going">
                <span className="clip">Save deletes {name}</span>
                <button
                  type="button"
                  className="button quiet"
                  aria-label={`Keep ${name}`}
                  onClick={() => draft.change({ detach: detach.filter((other) => other !== name) })}
                >
                  Keep
                </button>
              </li>
            ) : (
              <FileRow key={name} name={name} onRemove={() => draft.change({ detach: [...detach, name] })} />
            ),
          )}
        </ul>
      )}
      <FilePicker {...draft.attachments} />
    </>
  );
}
