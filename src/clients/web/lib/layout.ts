import { createContext } from "react";
import { useMediaQuery } from "./media-query.ts";

/** True for a screen that is shown in the desktop's side pane, beside its chat. */
export const InSidePane = createContext(false);

/** Stored while the user wants a chat to open with no side pane. */
export const SIDE_CLOSED = "side-closed";

/** How many panes the window has room for: the list, the screen, and a side pane. */
export function usePaneCount(): 1 | 2 | 3 {
  const [two, three] = [useMediaQuery("(min-width: 900px)"), useMediaQuery("(min-width: 1200px)")];
  return three ? 3 : two ? 2 : 1;
}

/** Whether there is a mouse, which most likely means a physical keyboard too. */
export function useKeyboard(): boolean {
  return useMediaQuery("(pointer: fine)");
}

export function useTouch(): boolean {
  return useMediaQuery("(pointer: coarse)");
}
