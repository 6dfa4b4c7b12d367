import { useState } from "react";
import type { ReactNode } from "react";
import type { BranchStatus, PullRequestBody } from "../../../protocol/branch.ts";
import { useEditedDraft } from "../lib/draft.ts";
import { ChoiceGroup } from "../ui/choice.tsx";
import { Form, keepFocus, LITERAL_INPUT } from "../ui/form.tsx";
import { TextBox } from "../ui/text-box.tsx";

interface FormProps<Value> {
  isRunning: boolean;
  onSubmit: (value: Value) => void;
}

export function BranchForm({ isRunning, onSubmit }: FormProps<string>): ReactNode {
  const [name, setName] = useState("");
  const isReady = name.trim() !== "" && !isRunning;
  return (
    <Form className="ship-form" onSubmit={() => isReady && onSubmit(name.trim())}>
      <input
        {...LITERAL_INPUT}
        className="field"
        aria-label="Branch name"
        placeholder="Branch name"
        value={name}
        onChange={(event) => setName(event.target.value)}
      />
      <p className="ship-note">It starts at the last commit. The files stay as they are.</p>
      <button type="submit" className="button primary" disabled={!isReady} onMouseDown={keepFocus}>
        Make the branch
      </button>
    </Form>
  );
}

export function PullRequestForm({
  drafts,
  status,
  isRunning,
  onSubmit,
}: FormProps<PullRequestBody> & { status: BranchStatus; drafts: Record<"title" | "body", string> }): ReactNode {
  const [title, setTitle] = useEditedDraft(drafts.title, status.suggested.title);
  const [body, setBody] = useEditedDraft(drafts.body, status.suggested.body);
  const [base, setBase] = useState(status.base?.branch ?? "");
  const [draft, setDraft] = useState(false);
  const isReady = title.trim() !== "" && !isRunning;
  return (
    <Form
      className="ship-form"
      onSubmit={() => isReady && onSubmit({ title, body, draft, base: base.trim() || undefined })}
    >
      <TextBox label="Title" placeholder="Title" value={title} onChange={setTitle} />
      <textarea
        className="field"
        rows={4}
        aria-label="Description"
        placeholder="Description (optional)"
        value={body}
        onChange={(event) => setBody(event.target.value)}
      />
      <label className="ship-base">
        Into
        <input
          {...LITERAL_INPUT}
          className="field"
          placeholder="The default branch"
          value={base}
          onChange={(event) => setBase(event.target.value)}
        />
      </label>
      <ChoiceGroup
        multiple
        legend="Options"
        choices={[{ value: "draft", label: "Open it as a draft" }]}
        chosen={draft ? ["draft"] : []}
        onChoose={() => setDraft(!draft)}
      />
      <button type="submit" className="button primary" disabled={!isReady} onMouseDown={keepFocus}>
        {isRunning ? "Opening…" : "Push and open"}
      </button>
    </Form>
  );
}
