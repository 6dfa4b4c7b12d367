import "./choice.css";
import { useId } from "react";
import type { ReactNode } from "react";

export interface Choice {
  value: string;
  label: string;
  detail?: string;
  /** Stands before the label. */
  mark?: ReactNode;
  disabled?: boolean;
}

interface Props {
  legend: ReactNode;
  choices: readonly Choice[];
  chosen: readonly (string | null | undefined)[];
  onChoose: (value: string) => void;
  multiple?: boolean;
  /** Side by side, for short labels. */
  compact?: boolean;
  disabled?: boolean;
  /** A last row. */
  children?: ReactNode;
}

export function ChoiceGroup({
  legend,
  choices,
  chosen,
  onChoose,
  multiple,
  compact,
  disabled,
  children,
}: Props): ReactNode {
  const name = useId();
  return (
    <fieldset className="choices" disabled={disabled}>
      <legend className="section-title">{legend}</legend>
      <div className={compact ? "choices-compact" : "rows"}>
        {choices.map((choice) => (
          <label key={choice.value} className="row choice">
            {choice.mark}
            <span className="row-text">
              <span className="choice-label">{choice.label}</span>
              {choice.detail && <span className="row-detail">{choice.detail}</span>}
            </span>
            <input
              type={multiple ? "checkbox" : "radio"}
              name={name}
              checked={chosen.includes(choice.value)}
              disabled={choice.disabled}
              onChange={() => onChoose(choice.value)}
            />
          </label>
        ))}
        {children}
      </div>
    </fieldset>
  );
}
