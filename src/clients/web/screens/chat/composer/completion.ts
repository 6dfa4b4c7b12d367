import { keepPreviousData } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import type { Session } from "../../../../../protocol/session.ts";
import { PRESENT, useApiQuery } from "../../../connection/queries.ts";
import { splitPath } from "../../../lib/paths.ts";
import { useChoices } from "../choices.ts";
import { completeMention, mentionAt } from "./mentions.ts";
import { matchCommands, modelCommand, recentCommands, typedCommand } from "./slash-commands.ts";
import { usePicker } from "./suggestions.tsx";
import type { Picker, Suggestion } from "./suggestions.tsx";

interface Draft {
  session: Session;
  draft: string;
  caret: number;
  write: (text: string, caret?: number) => void;
  submit: (text: string) => void;
}

const TYPING_PAUSE_MS = 80;

/** Offers the agent's commands after a leading `/`, and the project's files after an `@`. */
export function useCompletion({ session, draft, caret, write, submit }: Draft): Picker {
  const command = typedCommand(draft);
  const mention = mentionAt(draft, caret);
  const offered = useChoices(session, command !== undefined).data?.commands ?? [];
  const files = useFileNames(session.sessionId, mention?.typed);

  function suggest(): Suggestion[] {
    if (mention) {
      return files.names.map((path) => {
        const { name, folder } = splitPath(path);
        return { name, detail: folder, pick: () => write(...completeMention(draft, mention, path)) };
      });
    }
    if (command === undefined) return [];
    return matchCommands(offered, command, recentCommands(session.adapter)).map(({ name, description }) => ({
      name: `/${name}`,
      detail: description,
      pick: () => (modelCommand(`/${name}`) ? submit(`/${name}`) : write(`/${name} `)),
    }));
  }

  const enterPicks = mention !== undefined && files.isCurrent && !files.names.includes(mention.typed);
  return usePicker(mention ? "Files" : "Commands", draft, suggest(), enterPicks);
}

/** The names for the letters before stay until the new ones have come, so that the list does not flicker. */
function useFileNames(sessionId: string, typed: string | undefined): { names: string[]; isCurrent: boolean } {
  const [asked, setAsked] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setAsked(typed), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  const { data } = useApiQuery(
    ["file-names", sessionId, asked],
    async (api) => ({ asked, names: asked === undefined ? [] : await api.changes.fileNames(sessionId, asked) }),
    { ...PRESENT, placeholderData: keepPreviousData },
  );
  return { names: (typed !== undefined && data?.names) || [], isCurrent: data?.asked === typed };
}
