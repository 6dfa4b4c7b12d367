import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from "react";
import type { KeysBody } from "../../../../protocol/session.ts";
import { isComposing } from "../../lib/keyboard.ts";
import { useVisit } from "../../lib/router.ts";
import { LITERAL_INPUT } from "../../ui/form.tsx";

const NAMES: Record<string, string> = {
  ...Object.fromEntries(["Escape", "Tab", "Enter", "Home", "End", "PageUp", "PageDown"].map((name) => [name, name])),
  ...Object.fromEntries(["Up", "Down", "Left", "Right"].map((name) => [`Arrow${name}`, name])),
  Backspace: "BSpace",
  Delete: "DC",
};
const WITH_SHIFT: Record<string, string> = { Tab: "BTab", Enter: "C-j" };

interface Props {
  send: (body: KeysBody) => void;
  onLeave: () => void;
  children: ReactNode;
}

/** Gives a real keyboard to the terminal in it. An unseen field takes the text, so that dead keys and pasting work. */
export function KeyCatcher({ send, onLeave, children }: Props): ReactNode {
  const field = useRef<HTMLTextAreaElement>(null);
  const [hasKeys, setHasKeys] = useState(false);
  const visit = useVisit();
  useEffect(() => field.current?.focus(), [visit]);

  function press(event: KeyboardEvent): void {
    const { key, ctrlKey, shiftKey } = event;
    if (event.metaKey || event.altKey || isComposing(event.nativeEvent)) return;
    // Ctrl+V stays the browser's, which pastes.
    const name = ctrlKey ? /^[a-uw-z]$/.test(key) && `C-${key}` : (shiftKey && WITH_SHIFT[key]) || NAMES[key];
    if (ctrlKey && (key === "\\" || event.code === "Backslash")) onLeave();
    else if (name) send({ keys: [name] });
    else return;
    event.preventDefault();
  }

  function flush(box: HTMLTextAreaElement): void {
    if (box.value) send({ text: box.value });
    box.value = "";
  }

  return (
    <div
      className="key-catcher"
      onClick={() => document.querySelector(".xterm-selection > div") ?? field.current?.focus()}
    >
      {children}
      <textarea
        {...LITERAL_INPUT}
        ref={field}
        className="unseen"
        aria-label="Keys for the terminal"
        onKeyDown={press}
        onInput={(event) => (event.nativeEvent as InputEvent).isComposing || flush(event.currentTarget)}
        onCompositionEnd={(event) => flush(event.currentTarget)}
        onFocus={() => setHasKeys(true)}
        onBlur={() => setHasKeys(false)}
      />
      <p className="key-hint" data-on={hasKeys || undefined}>
        {hasKeys ? "Your keys go here. Ctrl+\\ goes back to the chat." : "Click the screen to type here."}
      </p>
    </div>
  );
}
