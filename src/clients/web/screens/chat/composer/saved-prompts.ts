// Each machine keeps its own saved prompts. The app shows them as one list, and changes that list on every machine.
import type { SavedPrompt } from "../../../../../protocol/prompt.ts";

interface Keeper {
  save(text: string): Promise<unknown>;
  remove(id: string): Promise<unknown>;
}

/** An id follows from the text, so it is the same on every machine. */
export function mergePrompts(lists: readonly (readonly SavedPrompt[] | undefined)[]): SavedPrompt[] {
  return [...new Map(lists.flatMap((list) => list ?? []).map((prompt) => [prompt.id, prompt])).values()];
}

/** Succeeds if at least one machine saved the prompt, since that is enough for it to be listed. */
export async function saveEverywhere(keepers: readonly Keeper[], text: string): Promise<void> {
  const results = await Promise.allSettled(keepers.map((keeper) => keeper.save(text)));
  const failures = results.filter((result) => result.status === "rejected");
  if (failures[0] && failures.length === results.length) throw failures[0].reason;
}

/** It fails if one of them keeps the prompt, since that one would go on listing it. */
export async function removeEverywhere(holders: readonly Keeper[], id: string): Promise<void> {
  const results = await Promise.allSettled(holders.map((holder) => holder.remove(id)));
  const failure = results.find((result) => result.status === "rejected");
  if (failure) throw failure.reason;
}
