/** An `@file` that is being typed: where it stands in the draft, and what of it is before the caret. */
export interface Mention {
  start: number;
  end: number;
  typed: string;
}

/** Not the `@` of an e-mail address, and not one that was escaped. */
export function mentionAt(draft: string, caret: number): Mention | undefined {
  const typed = /(?:^|[\s(])@([^\s@"]*)$/.exec(draft.slice(Math.max(0, caret - 200), caret))?.[1];
  if (typed === undefined) return undefined;
  return { typed, start: caret - typed.length - 1, end: caret + draft.slice(caret).search(/\s|$/) };
}

/** The draft with the mention completed, and where the caret goes. Agents end a bare name at a space or a bracket. */
export function completeMention(draft: string, { start, end }: Mention, path: string): [string, number] {
  const head = `${draft.slice(0, start)}@${/^[\w./-]+$/.test(path) ? path : `"${path}"`} `;
  return [head + draft.slice(end).replace(/^ /, ""), head.length];
}
