import { keepPreviousData } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { PRESENT, useApiQuery } from "../../connection/queries.ts";
import { takePastes } from "../../lib/incoming-files.ts";
import { useKeyboard } from "../../lib/layout.ts";
import { splitPath } from "../../lib/paths.ts";
import { TextBox } from "../../ui/text-box.tsx";
import { useCaret } from "../chat/composer/caret.ts";
import { completeMention, mentionAt } from "../chat/composer/mentions.ts";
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
  const mention = mentionAt(value, caret);
  const q = mention?.typed ?? "";
  const { data: names = [], isPlaceholderData } = useApiQuery(
    ["file-names", cwd, q],
    (api) => api.call("GET /api/file-names", { query: { cwd, q } }),
    { ...PRESENT, enabled: Boolean(cwd && mention), placeholderData: keepPreviousData },
  );
  const suggestions = (mention ? names : []).map((path) => {
    const { name, folder } = splitPath(path);
    const pick = (): void => {
      const [text, at] = mention ? completeMention(value, mention, path) : [value, caret];
      onChange(text);
      moveCaret(at, true);
    };
    return { name, detail: folder, pick };
  });
  const picker = usePicker("Files", value, suggestions, !isPlaceholderData && !names.includes(q));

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
