// Tokens Studio's single file: each top-level key is a set, whose name is no part of its tokens' names.
import { z } from "zod";
import { Findings, isJson } from "./token-file.ts";
import type { Json, TokenFile } from "./token-file.ts";
import { collectTokens, tableOf } from "./tree.ts";
import type { Reading, Tokens } from "./tree.ts";

const Theme = z.object({
  name: z.string(),
  group: z.string().nullish(),
  selectedTokenSets: z.record(z.string(), z.string()),
});
type Theme = z.infer<typeof Theme>;
const Extras = z.object({
  $themes: z.array(Theme).catch([]),
  $metadata: z.object({ tokenSetOrder: z.array(z.string()) }).catch({ tokenSetOrder: [] }),
});

/** A table for each group of themes, and one for each set that no theme turns on. */
export function readStudio(file: Json, reading: Reading): TokenFile {
  const findings = new Findings();
  const { $themes: themes, $metadata } = Extras.parse(file);
  const sets = new Map<string, Tokens>();
  for (const name of new Set([...$metadata.tokenSetOrder, ...Object.keys(file)])) {
    const set = file[name];
    if (!name.startsWith("$") && isJson(set)) sets.set(name, collectTokens(set, reading, findings));
  }
  const order = [...sets.keys()];
  const having = (status: string, { selectedTokenSets }: Theme): string[] =>
    order.filter((set) => selectedTokenSets[set] === status);
  const usedBy = (theme: Theme): string[] => [...having("source", theme), ...having("enabled", theme)];
  /** A later set wins. */
  const merge = (names: string[]): Tokens => {
    const merged = names.flatMap((name) => [...(sets.get(name) ?? [])]);
    for (const _ of merged) findings.step();
    return new Map(merged);
  };

  const groups = [...new Set(themes.map(({ group }) => group ?? ""))].map((title) => ({
    title,
    members: themes.filter(({ group }) => (group ?? "") === title),
  }));
  const ofThemes = groups.map(({ title, members }) => {
    // One theme of each group is on at a time.
    const others = groups.flatMap((other) => (other.title === title ? [] : other.members.slice(0, 1))).flatMap(usedBy);
    const columns = members.map((theme) => ({
      mode: theme.name,
      tokens: merge([...others, ...usedBy(theme)]),
      names: merge(having("enabled", theme)).keys(),
    }));
    return tableOf(columns, findings, title || "Themes");
  });
  const ofSets = order
    .filter((set) => !themes.some((theme) => having("enabled", theme).includes(set)))
    .map((set) => tableOf([{ mode: "", tokens: merge([...order, set]), names: merge([set]).keys() }], findings, set));
  return { format: "Tokens Studio", tables: [...ofThemes, ...ofSets], problems: [...findings.problems] };
}
