import type { ReactNode } from "react";
import type { Criterion } from "../../../../protocol/check.ts";
import type { Spec } from "../../../../protocol/spec.ts";
import { LITERAL_INPUT } from "../../ui/form.tsx";
import type { Edit } from "./edit-draft.ts";

/** A spec's title, description and criteria, as a form. */
export function EditFields({
  spec,
  edit,
  change,
}: {
  spec: Spec;
  edit: Edit;
  change: (part: Edit) => void;
}): ReactNode {
  const { title = spec.title, description = spec.description, criteria = spec.criteria } = edit;
  return (
    <>
      <label>
        <span className="section-title">Title</span>
        <input
          className="field"
          maxLength={200}
          value={title}
          onChange={({ target }) => change({ title: target.value })}
        />
      </label>
      <label>
        <span className="section-title">What is wanted</span>
        <textarea
          className="field"
          rows={3}
          value={description}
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
        aria-label="What must be true"
        placeholder="What must be true"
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
