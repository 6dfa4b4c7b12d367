import { keepPreviousData } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import type { Api } from "../../../../api/api.ts";
import { PRESENT, useApiQuery } from "../../../connection/queries.ts";
import { splitPath } from "../../../lib/paths.ts";
import { completeMention, mentionAt } from "./mentions.ts";
import type { Suggestion } from "./suggestions.tsx";

const TYPING_PAUSE_MS = 80;

interface Options {
  /** The session or folder whose files `search` finds. */
  scope: string;
  search: (api: Api, typed: string) => Promise<string[]>;
  draft: string;
  caret: number;
  write: (text: string, caret: number) => void;
}

/** The files that match the `@name` at the caret. Undefined while the caret is not in one. */
export function useFileSuggestions({
  scope,
  search,
  draft,
  caret,
  write,
}: Options): { suggestions: Suggestion[]; enterPicks: boolean } | undefined {
  const mention = mentionAt(draft, caret);
  const typed = mention?.typed;
  const [asked, setAsked] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setAsked(typed), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  // The previous names stay until the new ones have come, so that the list does not flicker.
  const { data } = useApiQuery(
    ["file-names", scope, asked],
    async (api) => ({ asked, paths: asked === undefined || !scope ? [] : await search(api, asked) }),
    { ...PRESENT, placeholderData: keepPreviousData },
  );
  if (!mention) return undefined;

  const paths = data?.paths ?? [];
  const suggestions = paths.map((path) => {
    const { name, folder } = splitPath(path);
    return { name, detail: folder, pick: () => write(...completeMention(draft, mention, path)) };
  });
  return { suggestions, enterPicks: data?.asked === typed && !paths.includes(mention.typed) };
}
