import { useRef, useState } from "react";
import type { ReactNode } from "react";
import type { KeysBody } from "../../../../protocol/session.ts";
import { Form, keepFocus, LITERAL_INPUT } from "../../ui/form.tsx";

const CTRL = "Ctrl";
const MAX_TEXT = 10_000;

const KEYS: { key: string; label: string; name?: string }[] = [
  { key: "Escape", label: "Esc" },
  { key: "Tab", label: "Tab" },
  { key: "Up", label: "↑", name: "Up" },
  { key: "BTab", label: "⇧ Tab", name: "Shift+Tab" },
  { key: "BSpace", label: "Delete" },
  { key: CTRL, label: "Ctrl" },
  { key: "Left", label: "←", name: "Left" },
  { key: "Down", label: "↓", name: "Down" },
  { key: "Right", label: "→", name: "Right" },
  { key: "Enter", label: "Enter" },
];

interface Props {
  /** Resolves to whether the keys were sent. */
  send: (body: KeysBody) => Promise<boolean>;
  isOnline: boolean;
  /** The box holds a whole command, and Enter follows it. */
  runsLines: boolean;
}

export function KeyBar({ send: deliver, isOnline: online, runsLines }: Props): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  const [text, setText] = useState("");
  const [control, setControl] = useState(false);

  /** Types what is in the box first, so that keys keep the order the user gave them. */
  function send(keys: string[]): void {
    if (!online) return;
    setControl(false);
    setText("");
    void deliver({ text: text || undefined, keys }).then((hasGone) => hasGone || setText((since) => text + since));
  }

  function press(key: string): void {
    if (key !== CTRL) return send([key]);
    setControl(!control);
    input.current?.focus();
  }

  function change(value: string): void {
    const letter = value.slice(text.length).toLowerCase();
    if (control && value.startsWith(text) && /^[a-z]$/.test(letter)) send([`C-${letter}`]);
    else setText(value);
  }

  return (
    <div className="key-bar">
      <div className="key-grid" role="group" aria-label="Keys">
        {KEYS.map(({ key, label, name }) => (
          <button
            key={key}
            type="button"
            className="button"
            aria-label={name}
            aria-pressed={key === CTRL ? control : undefined}
            disabled={!online}
            onMouseDown={keepFocus}
            onClick={() => press(key)}
          >
            {label}
          </button>
        ))}
      </div>
      <Form className="key-text" onSubmit={() => text && send(runsLines ? ["Enter"] : [])}>
        <input
          {...LITERAL_INPUT}
          ref={input}
          className="field"
          aria-label={runsLines ? "Command" : "Text to type"}
          placeholder={control ? "Ctrl + a letter" : runsLines ? "Command" : "Text to type"}
          maxLength={MAX_TEXT}
          value={text}
          onChange={(event) => change(event.target.value)}
        />
        <button type="submit" className="button primary" disabled={!online || text === ""} onMouseDown={keepFocus}>
          {runsLines ? "Run" : "Type"}
        </button>
      </Form>
    </div>
  );
}
