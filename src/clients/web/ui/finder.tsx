import { Autocomplete } from "@base-ui/react/autocomplete";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { useKeyboard } from "../lib/layout.ts";
import { LITERAL_INPUT } from "./form.tsx";
import { Sheet } from "./sheet.tsx";
import "./finder.css";

export interface Found {
  key: string;
  label: string;
  detail?: string | undefined;
  mark?: ReactNode;
  /** Stands at the end of its row. */
  aside?: ReactNode;
  pick(): void;
}

interface Props {
  title: string;
  placeholder: string;
  items: readonly Found[];
  /** A last row, made of what was typed. */
  ofText?: (text: string) => Found;
  onText?: (text: string) => void;
  onClose: () => void;
}

const MOST_SHOWN = 60;

/** A sheet with a list that typing narrows. The arrows and Enter pick from it. */
export function Finder({ title, placeholder, items, ofText, onText, onClose }: Props): ReactNode {
  const [text, setText] = useState("");
  const input = useRef<HTMLInputElement>(null);
  const hasKeyboard = useKeyboard();
  useEffect(() => {
    if (hasKeyboard) input.current?.focus();
  }, [hasKeyboard]);
  const typed = text.trim();
  const words = fold(typed).split(/\s+/);
  const has = (where: string): boolean => words.every((word) => fold(where).includes(word));
  const byLabel = items.filter(({ label }) => has(label));
  const matching = new Set([...byLabel, ...items.filter(({ label, detail = "" }) => has(`${label} ${detail}`))]);
  const own = typed && ofText && !items.some(({ key }) => key === typed) ? [ofText(typed)] : [];
  const shown = [...[...matching].slice(0, MOST_SHOWN), ...own];

  return (
    <Sheet title={title} tall cancels onClose={onClose}>
      <Autocomplete.Root
        open
        inline
        mode="none"
        items={shown}
        itemToStringValue={({ label }) => label}
        autoHighlight="always"
        keepHighlight
        value={text}
        onValueChange={(value, { reason }) => {
          if (reason === "item-press") return;
          setText(value);
          onText?.(value.trim());
        }}
      >
        <Autocomplete.Input
          {...LITERAL_INPUT}
          ref={input}
          className="field"
          aria-label={placeholder}
          placeholder={placeholder}
          onKeyDown={({ key }) => key === "Escape" && onClose()}
        />
        <Autocomplete.List className="scroller finder" aria-label={title}>
          {(item: Found) => (
            <Autocomplete.Item
              key={item.key}
              value={item}
              className="row"
              onClick={() => {
                onClose();
                item.pick();
              }}
            >
              {item.mark}
              <span className="row-text">
                <span className="clip">{item.label}</span>
                {item.detail && <span className="row-detail clip">{item.detail}</span>}
              </span>
              {item.aside}
            </Autocomplete.Item>
          )}
        </Autocomplete.List>
      </Autocomplete.Root>
      {shown.length === 0 && <p className="sheet-note">Nothing matches. Try fewer letters.</p>}
    </Sheet>
  );
}

function fold(text: string): string {
  return text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
}
