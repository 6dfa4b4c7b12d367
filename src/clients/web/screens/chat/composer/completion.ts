import type { Session } from "../../../../../protocol/session.ts";
import { useChoices } from "../choices.ts";
import { useFileSuggestions } from "./file-suggestions.ts";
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

/** Offers the agent's commands after a leading `/`, and the project's files after an `@`. */
export function useCompletion({ session, draft, caret, write, submit }: Draft): Picker {
  const command = typedCommand(draft);
  const offered = useChoices(session, command !== undefined).data?.commands ?? [];
  const files = useFileSuggestions({
    scope: session.sessionId,
    search: (api, typed) => api.changes.fileNames(session.sessionId, typed),
    draft,
    caret,
    write,
  });

  function suggestCommands(): Suggestion[] {
    if (command === undefined) return [];
    return matchCommands(offered, command, recentCommands(session.adapter)).map(({ name, description }) => ({
      name: `/${name}`,
      detail: description,
      pick: () => (modelCommand(`/${name}`) ? submit(`/${name}`) : write(`/${name} `)),
    }));
  }

  return usePicker(
    files ? "Files" : "Commands",
    draft,
    files?.suggestions ?? suggestCommands(),
    files?.enterPicks ?? false,
  );
}
