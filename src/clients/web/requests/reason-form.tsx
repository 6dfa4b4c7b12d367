import { useState } from "react";
import type { ReactNode } from "react";
import type { RequestOption } from "../../../protocol/request.ts";
import { Form, keepFocus } from "../ui/form.tsx";
import { TextBox } from "../ui/text-box.tsx";

interface Props {
  option: RequestOption;
  noun: string;
  disabled: boolean;
  onSubmit: (text: string) => void;
  onCancel: () => void;
}

export function ReasonForm({ option, noun, disabled, onSubmit, onCancel }: Props): ReactNode {
  const [text, setText] = useState("");
  const ready = !disabled && text.trim() !== "";
  return (
    <Form className="request-reason" onSubmit={() => ready && onSubmit(text.trim())}>
      <TextBox
        label={`Give ${noun}`}
        placeholder={`Give the agent ${noun}`}
        value={text}
        onChange={setText}
        autoFocus
      />
      <button type="button" className="button" disabled={disabled} onMouseDown={keepFocus} onClick={onCancel}>
        Cancel
      </button>
      <button type="submit" className="button primary" disabled={!ready} onMouseDown={keepFocus}>
        {option.label}
      </button>
    </Form>
  );
}
