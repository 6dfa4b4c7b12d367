import "./sheet.css";
import { useEffect, useLayoutEffect, useRef, useState } from "react";
import type { ReactNode } from "react";
import { guard, isGuarded } from "../lib/double-tap.ts";
import { useKeyboard } from "../lib/layout.ts";

interface Props {
  title: string;
  onClose: () => void;
  /** Keeps one height while its content changes. */
  tall?: boolean;
  /** Closing it abandons something, and its button says so. */
  cancels?: boolean;
  /** Called before `onClose`, only when that button closed it. */
  onCancel?: () => void;
  children: ReactNode;
}

/** Open while it is mounted. Escape, Android's Back and a tap outside close it. */
export function Sheet({ title, onClose, tall, cancels, onCancel, children }: Props): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const pressedOutside = useRef(false);
  const [opener] = useState(document.activeElement);
  // On a phone, the focus does not return to a field, since that would open the keyboard again.
  const takesFocusBack = useKeyboard() ? "*" : "button, a";
  // A browser gives the focus back only to a dialog that closes, and not to one that is taken off the page.
  useEffect(
    () => () => {
      if (opener instanceof HTMLElement && opener.matches(takesFocusBack) && document.activeElement === document.body)
        opener.focus({ preventScroll: true });
    },
    [opener, takesFocusBack],
  );
  useLayoutEffect(() => {
    if (!dialog.current || dialog.current.open) return;
    dialog.current.showModal();
    // Guard the whole dialog while it slides in, since a second tap beside it would close it again.
    guard(dialog.current);
  }, []);
  function closeByButton(): void {
    onCancel?.();
    dialog.current?.close();
  }

  return (
    <dialog
      ref={dialog}
      className="sheet"
      aria-label={title}
      onClose={onClose}
      // A text selection dragged past the panel's edge also ends in a click on the dialog.
      onPointerDown={(event) =>
        (pressedOutside.current = event.target === event.currentTarget && !isGuarded(event.currentTarget))
      }
      onClick={(event) => pressedOutside.current && event.target === event.currentTarget && event.currentTarget.close()}
    >
      <div className={tall ? "sheet-panel sheet-tall" : "sheet-panel"} tabIndex={-1}>
        <header>
          <h2 className="clip">{title}</h2>
          <button type="button" className="button quiet" onClick={closeByButton}>
            {cancels ? "Cancel" : "Done"}
          </button>
        </header>
        <div className="sheet-body">{children}</div>
      </div>
    </dialog>
  );
}
