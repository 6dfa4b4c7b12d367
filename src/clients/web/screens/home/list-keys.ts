import { type KeyboardEvent, useState } from "react";
import { isComposing } from "../../lib/keyboard.ts";
import { useKeyboard } from "../../lib/layout.ts";

const ROWS = ".home-list :is(.session-row, .inbox-origin)";

interface ListKeys {
  onKeyDown: (event: KeyboardEvent<HTMLElement>) => void;
  /** Opens the first result. It is set once the user has pressed Enter for the current search. */
  onListed: (() => void) | undefined;
}

/** The arrows lead from the search field through the rows, and Enter in the field opens the first result. */
export function useListKeys(typed: string, searched: string | undefined): ListKeys {
  const [entered, setEntered] = useState<string>();
  const hasKeyboard = useKeyboard();

  function onKeyDown(event: KeyboardEvent<HTMLElement>): void {
    const { key, target, currentTarget: home } = event;
    const stops = [...home.querySelectorAll<HTMLElement>(`.home-head input, ${ROWS}`)];
    const index = stops.findIndex((stop) => stop === target);
    if (index < 0 || event.altKey || isComposing(event.nativeEvent)) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    if (step !== undefined) stops[index + step]?.focus();
    else if (key === "Enter" && index === 0 && hasKeyboard) setEntered(typed.trim());
    // The browser would erase the words.
    else if (key === "Escape" && index === 0) stops[0]?.blur();
    else return;
    event.preventDefault();
  }

  function openFirst(): void {
    setEntered(undefined);
    document.querySelector<HTMLElement>(ROWS)?.click();
  }

  return { onKeyDown, onListed: entered && entered === searched ? openFirst : undefined };
}
