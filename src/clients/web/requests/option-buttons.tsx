import type { ReactNode } from "react";
import type { RequestOption } from "../../../protocol/request.ts";
import { keepFocus } from "../ui/form.tsx";

/** The options that are highlighted. Those of an agent's dialog are not, since we cannot recommend one. */
const PRIMARY = new Set(["allow", "submit", "approve", "wait"]);

interface Props {
  options: readonly RequestOption[];
  /** What the user's words are called: "a reason", "feedback". */
  noun: string;
  isDisabled: (option: RequestOption) => boolean;
  onChoose: (option: RequestOption) => void;
  onExplain: (option: RequestOption) => void;
}

export function OptionButtons({ options, noun, isDisabled, onChoose, onExplain }: Props): ReactNode {
  return options.map((option) => (
    <div key={option.id} className="request-option">
      <button
        type="button"
        className={PRIMARY.has(option.id) ? "button primary" : "button"}
        disabled={isDisabled(option)}
        onMouseDown={keepFocus}
        onClick={() => (option.text === "required" ? onExplain(option) : onChoose(option))}
      >
        {option.label}
      </button>
      {option.text === "optional" && (
        <button
          type="button"
          className="button request-explain"
          aria-label={`${option.label} with ${noun}`}
          disabled={isDisabled(option)}
          onMouseDown={keepFocus}
          onClick={() => onExplain(option)}
        >
          with {noun}…
        </button>
      )}
    </div>
  ));
}
