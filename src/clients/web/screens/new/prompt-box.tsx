import type { ReactNode } from "react";
import { takePastes } from "../../lib/incoming-files.ts";
import { useKeyboard } from "../../lib/layout.ts";
import { TextBox } from "../../ui/text-box.tsx";
import { useCaret } from "../chat/composer/caret.ts";
import { useFileSuggestions } from "../chat/composer/file-suggestions.ts";
import { usePicker } from "../chat/composer/suggestions.tsx";
import "../chat/composer/composer.css";

interface Props {
  cwd: string | undefined;
  placeholder: string;
  value: string;
  onChange: (text: string) => void;
  onFiles: (files: File[]) => void;
}

/** The prompt, which offers the folder's files after an `@`. */
export function PromptBox({ cwd = "", placeholder, value, onChange, onFiles }: Props): ReactNode {
  const { box, caret, trackCaret, moveCaret } = useCaret(value);
  const files = useFileSuggestions({
    scope: cwd,
    search: (api, q) => api.call("GET /api/file-names", { query: { cwd, q } }),
    draft: value,
    caret,
    write: (text, at) => {
      onChange(text);
      moveCaret(at, true);
    },
  });
  const picker = usePicker("Files", value, files?.suggestions ?? [], files?.enterPicks ?? false);

  return (
    <>
      <TextBox
        ref={box}
        label="Prompt"
        placeholder={placeholder}
        autoFocus={useKeyboard()}
        value={value}
        onChange={(text) => {
          onChange(text);
          trackCaret();
        }}
        onSelect={trackCaret}
        onPaste={takePastes(onFiles)}
        onKeyDown={picker.onKeyDown}
      />
      {picker.list}
    </>
  );
}
