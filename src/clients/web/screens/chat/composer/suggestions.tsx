import { useEffect, useRef, useState } from "react";
import type { KeyboardEvent, ReactNode } from "react";
import { isComposing } from "../../../lib/keyboard.ts";
import { keepFocus } from "../../../ui/form.tsx";

export interface Suggestion {
  name: string;
  detail: string | undefined;
  pick(): void;
}

export interface Picker {
  list: ReactNode;
  /** For the text box: the arrows move, Tab picks, and Escape closes the list. */
  onKeyDown: (event: KeyboardEvent) => void;
}

/** `typed` is what the suggestions are for. Enter picks once the arrows were used, or with `enterPicks`. */
export function usePicker(label: string, typed: string, offered: Suggestion[], enterPicks: boolean): Picker {
  const [state, setState] = useState<{ typed: string; moved?: number; closed?: boolean }>({ typed });
  if (state.typed !== typed) setState({ typed });
  const suggestions = state.closed ? [] : offered;
  const index = Math.min(state.moved ?? 0, suggestions.length - 1);
  const active = useRef<HTMLButtonElement>(null);
  useEffect(() => {
    active.current?.scrollIntoView({ block: "nearest" });
  }, [index, typed]);

  function onKeyDown(event: KeyboardEvent): void {
    const { key } = event;
    if (suggestions.length === 0 || event.shiftKey || isComposing(event.nativeEvent)) return;
    const step = { ArrowDown: 1, ArrowUp: suggestions.length - 1 }[key];
    if (step !== undefined) setState({ typed, moved: (index + step) % suggestions.length });
    else if (key === "Escape") setState({ typed, closed: true });
    else if (key === "Tab" || (key === "Enter" && (enterPicks || state.moved !== undefined)))
      suggestions[index]?.pick();
    else return;
    event.preventDefault();
  }

  const list = suggestions.length > 0 && (
    <div className="rows suggestions" role="group" aria-label={label}>
      {suggestions.map((suggestion, at) => (
        <button
          key={at}
          ref={at === index ? active : undefined}
          type="button"
          className="row"
          aria-current={at === index}
          onMouseDown={keepFocus}
          onClick={() => suggestion.pick()}
        >
          <code className="clip">{suggestion.name}</code> <span className="row-detail clip">{suggestion.detail}</span>
        </button>
      ))}
    </div>
  );
  return { list, onKeyDown };
}
