import { useQueries } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { oneLine } from "../../../../../protocol/text.ts";
import { useConnection } from "../../../connection/hooks.ts";
import { apiQuery } from "../../../connection/queries.ts";
import { useAction } from "../../../lib/action.ts";
import { useStore } from "../../../lib/store.ts";
import { frontConnection, joined } from "../../../machines/joined.ts";
import { Callout } from "../../../ui/callout.tsx";
import { mergePrompts, removeEverywhere, saveEverywhere } from "./saved-prompts.ts";

export function SavedPrompts({ draft, onText }: { draft: string; onText: (text: string) => void }): ReactNode {
  const here = useConnection();
  const machines = [useStore(frontConnection) ?? here, ...useStore(joined).map(({ connection }) => connection)];
  const lists = useQueries({ queries: machines.map((one) => apiQuery(one, ["prompts"], (api) => api.prompts.list())) });
  const prompts = mergePrompts(lists.map(({ data }) => data));
  const error = lists[machines.indexOf(here)]?.error;
  const action = useAction();
  const text = draft.trim();
  const refetch = (): Promise<unknown> => Promise.all(lists.map((list) => list.refetch()));

  function forget(id: string): Promise<void> {
    const holders = machines.filter((_, index) => lists[index]?.data?.some((prompt) => prompt.id === id));
    return removeEverywhere(
      holders.map(({ api }) => api.prompts),
      id,
    ).finally(refetch);
  }
  function save(): Promise<void> {
    const reachable = machines.filter((one) => one === here || one.link.view.status === "online");
    return saveEverywhere(
      reachable.map(({ api }) => api.prompts),
      text,
    ).finally(refetch);
  }

  return (
    <>
      <h3 className="section-title">Saved prompts</h3>
      <Callout>{action.error ?? error?.message}</Callout>
      {prompts.length > 0 && (
        <ul className="rows saved-prompts">
          {prompts.map((prompt) => (
            <li key={prompt.id}>
              <button type="button" className="row" onClick={() => onText(prompt.text)}>
                <span className="clip">{oneLine(prompt.text, 120)}</span>
              </button>
              <button
                type="button"
                className="button quiet"
                aria-label={`Delete ${oneLine(prompt.text, 40)}`}
                onClick={() => action.run(() => forget(prompt.id))}
              >
                Delete
              </button>
            </li>
          ))}
        </ul>
      )}
      {!text && <p className="sheet-note">To keep a prompt for all your sessions, type it and come back here.</p>}
      {text && !prompts.some((prompt) => prompt.text === text) && (
        <button type="button" className="button" onClick={() => action.run(save)}>
          Save this draft as a prompt
        </button>
      )}
    </>
  );
}
