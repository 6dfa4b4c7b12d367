import type { ReactNode } from "react";
import type { RequestOption } from "../../../protocol/request.ts";
import { Form, keepFocus } from "../ui/form.tsx";
import { TextBox } from "../ui/text-box.tsx";

interface Props {
  option: RequestOption;
  noun: string;
  text: string;
  disabled: boolean;
  onChange: (text: string) => void;
  onSubmit: (text: string) => void;
  onCancel: () => void;
}

export function ReasonForm({ option, noun, text, disabled, onChange, onSubmit, onCancel }: Props): ReactNode {
  const ready = !disabled && text.trim() !== "";
  return (
    <Form className="request-reason" onSubmit={() => ready && onSubmit(text.trim())}>
      <TextBox
        label={`Give ${noun}`}
        placeholder={`Give the agent ${noun}`}
        value={text}
        onChange={onChange}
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
