import { useState } from "react";
import type { ReactNode } from "react";
import type { Criterion } from "../../../../protocol/check.ts";
import { CodeTapError } from "../../../../protocol/errors.ts";
import type { Spec, SpecFields } from "../../../../protocol/spec.ts";
import { useConnection } from "../../connection/hooks.ts";
import { useAction } from "../../lib/action.ts";
import { Callout } from "../../ui/callout.tsx";
import { LITERAL_INPUT } from "../../ui/form.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { FilePicker, FileRow } from "./file-picker.tsx";
import type { Picked } from "./file-picker.tsx";

/** What was typed, by the spec's content, so that a tap beside the sheet loses nothing. */
const unsaved = new Map<string, Edit>();

interface Edit extends Required<SpecFields> {
  text: string;
  files: Picked[];
  detach: string[];
}

/** A broken spec has no parts to go by, so it is edited as the file that it is. */
export function EditSheet({ spec, onClose }: { spec: Spec; onClose: () => void }): ReactNode {
  const { api } = useConnection();
  const action = useAction();
  const key = `${spec.path} ${spec.hash}`;
  const [edit, setEdit] = useState<Edit>(unsaved.get(key) ?? { ...spec, files: [], detach: [] });
  const [isStale, setStale] = useState(false);
  const change = (part: Partial<Edit>): void => {
    unsaved.set(key, { ...edit, ...part });
    setEdit({ ...edit, ...part });
  };
  const isBroken = spec.problems.length > 0;

  async function save(): Promise<void> {
    const { title, description, criteria, text, files: attachments, detach } = edit;
    const content = isBroken ? { text } : { title, description, criteria, attachments, detach };
    await api.specs
      .update(spec.id, { cwd: spec.root, hash: isStale ? undefined : spec.hash, ...content })
      .catch((error: unknown) => {
        if (error instanceof CodeTapError && error.code === "conflict") setStale(true);
        throw error;
      });
    unsaved.delete(key);
    onClose();
  }

  return (
    <Sheet title="Edit the spec" tall cancels onClose={onClose}>
      <div className="scroller spec-form">
        {isBroken ? (
          <textarea
            {...LITERAL_INPUT}
            className="field spec-source"
            aria-label="The file"
            value={edit.text}
            onChange={({ target }) => change({ text: target.value })}
          />
        ) : (
          <Parts spec={spec} edit={edit} change={change} />
        )}
      </div>
      <Callout>{action.error}</Callout>
      <button type="button" className="button primary" disabled={action.running} onClick={() => action.run(save)}>
        {isStale ? "Save over the other change" : "Save"}
      </button>
    </Sheet>
  );
}

function Parts({ spec, edit, change }: { spec: Spec; edit: Edit; change: (part: Partial<Edit>) => void }): ReactNode {
  const { criteria } = edit;
  const kept = spec.attachments.filter(({ name }) => !edit.detach.includes(name));
  return (
    <>
      <label>
        <span className="section-title">Title</span>
        <input
          className="field"
          maxLength={200}
          value={edit.title}
          onChange={({ target }) => change({ title: target.value })}
        />
      </label>
      <label>
        <span className="section-title">What is wanted</span>
        <textarea
          className="field"
          rows={3}
          value={edit.description}
          onChange={({ target }) => change({ description: target.value })}
        />
      </label>
      {criteria.map((criterion, index) => (
        <CriterionFields
          key={index}
          name={`Criterion ${index + 1}`}
          criterion={criterion}
          onChange={(changed) =>
            change({ criteria: changed ? criteria.with(index, changed) : criteria.toSpliced(index, 1) })
          }
        />
      ))}
      <button type="button" className="button" onClick={() => change({ criteria: [...criteria, { text: "" }] })}>
        Add a criterion
      </button>
      <h3 className="section-title">Attachments</h3>
      {kept.length > 0 && (
        <ul className="rows">
          {kept.map(({ name }) => (
            <FileRow key={name} name={name} onRemove={() => change({ detach: [...edit.detach, name] })} />
          ))}
        </ul>
      )}
      <FilePicker files={edit.files} onChange={(files) => change({ files })} />
    </>
  );
}

function CriterionFields(props: {
  name: string;
  criterion: Criterion;
  onChange: (criterion?: Criterion) => void;
}): ReactNode {
  const { name, criterion, onChange } = props;
  const command = criterion.command ?? "";
  return (
    <div className="spec-criterion" role="group" aria-label={name}>
      <div>
        <span className="section-title">{name}</span>
        <button type="button" className="button quiet" onClick={() => onChange(undefined)}>
          Remove
        </button>
      </div>
      <textarea
        className="field"
        rows={2}
        aria-label="What must hold"
        placeholder="What must hold"
        value={criterion.text}
        onChange={({ target }) => onChange({ ...criterion, text: target.value })}
      />
      <textarea
        {...LITERAL_INPUT}
        className="field spec-command"
        rows={command.length > 30 || command.includes("\n") ? 3 : 1}
        aria-label="Command that proves it"
        placeholder="Command, if there is one"
        value={command}
        onChange={({ target }) => onChange({ ...criterion, command: target.value })}
      />
    </div>
  );
}
