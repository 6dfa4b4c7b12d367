import "./toast.css";
import type { ReactNode } from "react";
import { createStore, useStore } from "../lib/store.ts";

const SHOWN_MS = 4000;

const current = createStore<string | null>(null);
let timer: ReturnType<typeof setTimeout> | undefined;

/** For news about something that may have left the screen by the time it arrives. */
export function showToast(text: string): void {
  current.set(text);
  clearTimeout(timer);
  timer = setTimeout(() => current.set(null), SHOWN_MS);
}

export function Toast(): ReactNode {
  const text = useStore(current);
  return (
    <div className="toast" aria-live="polite">
      {text && <p>{text}</p>}
    </div>
  );
}
