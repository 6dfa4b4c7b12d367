// Figma Variables, as its REST API gives them, and as plugins save the same objects.
import { z } from "zod";
import { Findings, isJson, showValue } from "./token-file.ts";
import type { Json, TokenFile, TokenValue } from "./token-file.ts";

const ByMode = z.record(z.string(), z.unknown());
const Variable = z.object({
  id: z.string(),
  name: z.string(),
  variableCollectionId: z.string().optional(),
  resolvedType: z.string().optional(),
  type: z.string().optional(),
  valuesByMode: ByMode,
  deletedButReferenced: z.boolean().optional(),
});
type Variable = z.infer<typeof Variable>;
const Mode = z.object({ modeId: z.string(), name: z.string(), parentModeId: z.string().nullish() });
type Mode = z.infer<typeof Mode>;
const Collection = z.object({
  id: z.string(),
  name: z.string(),
  modes: z.union([
    z.array(Mode),
    z
      .record(z.string(), z.string())
      .transform((names) => Object.entries(names).map(([modeId, name]): Mode => ({ modeId, name }))),
  ]),
  defaultModeId: z.string().optional(),
  parentVariableCollectionId: z.string().nullish(),
  variableOverrides: z.record(z.string(), ByMode).nullish(),
  variables: z.unknown().optional(),
});
type Collection = z.infer<typeof Collection>;
const Alias = z.object({ type: z.literal("VARIABLE_ALIAS"), id: z.string() });

/** Undefined for a file of another format. */
export function readFigma(file: Json): TokenFile | undefined {
  const top = isJson(file.meta) && file.meta.variables ? file.meta : file;
  const collections = each(Collection, top.variableCollections ?? top.collections ?? [top]);
  const listed = collections.flatMap(({ id, variables }) =>
    each(Variable, variables).map((one) => ({ ...one, variableCollectionId: id })),
  );
  const variables = new Map(
    [...each(Variable, top.variables), ...listed].map((one): [string, Variable] => [one.id, one]),
  );
  if (variables.size === 0) return undefined;
  for (const { variableCollectionId: id = "", valuesByMode } of variables.values()) {
    if (collections.some((known) => known.id === id)) continue;
    collections.push({ id, name: id, modes: Object.keys(valuesByMode).map((modeId) => ({ modeId, name: modeId })) });
  }
  const findings = new Findings();
  const byId = new Map(collections.map((collection) => [collection.id, collection]));

  /** An extended collection has its parent's variables, with some values of its own. */
  function owns(collection: Collection | undefined, variable: Variable): boolean {
    findings.step();
    if (!collection || collection.id === (variable.variableCollectionId ?? "")) return collection !== undefined;
    return owns(byId.get(collection.parentVariableCollectionId ?? "none"), variable);
  }

  function rawValue(variable: Variable, collection: Collection, mode: Mode): unknown {
    const own = collection.variableOverrides?.[variable.id]?.[mode.modeId] ?? variable.valuesByMode[mode.modeId];
    const parent = byId.get(collection.parentVariableCollectionId ?? "none");
    const parentMode = parent && modeLike(mode, parent);
    return own ?? (parent && parentMode && rawValue(variable, parent, parentMode));
  }

  function resolve(
    variable: Variable,
    collection: Collection,
    mode: Mode | undefined,
    trail: Variable[],
  ): TokenValue | undefined {
    const value = mode && rawValue(variable, collection, mode);
    const id = Alias.safeParse(value).data?.id;
    if (id === undefined || !mode) return value === undefined ? undefined : { value: showValue(value) };
    const [target, path] = [variables.get(id), [...trail, variable]];
    if (!target) findings.missing(variable.name, id);
    else if (path.includes(target)) findings.cycle(path.slice(path.indexOf(target)).map(({ name }) => name));
    if (!target || path.includes(target)) return { alias: target?.name ?? id };
    const home = (owns(collection, target) ? undefined : byId.get(target.variableCollectionId ?? "")) ?? collection;
    return { value: resolve(target, home, modeLike(mode, home), path)?.value, alias: target.name };
  }

  const tables = collections.map((collection) => ({
    title: collection.name,
    modes: collection.modes.map(({ name }) => name),
    rows: [...variables.values()]
      .filter((variable) => !variable.deletedButReferenced && owns(collection, variable))
      .map((variable) => ({
        name: variable.name,
        type: (variable.resolvedType ?? variable.type)?.toLowerCase().replace("float", "number"),
        values: collection.modes.map((mode) => resolve(variable, collection, mode, [])),
      })),
  }));
  return { format: "Figma Variables", tables, problems: [...findings.problems] };
}

/** In another collection, the mode of the same name, else its default. */
function modeLike(mode: Mode, { modes, defaultModeId }: Collection): Mode | undefined {
  return (
    modes.find(({ modeId }) => modeId === mode.modeId || modeId === mode.parentModeId) ??
    modes.find(({ name }) => name.toLowerCase() === mode.name.toLowerCase()) ??
    modes.find(({ modeId }) => modeId === defaultModeId) ??
    modes[0]
  );
}

/** Those that fit, of a list or of an object keyed by id. */
function each<T>(schema: z.ZodType<T>, items: unknown): T[] {
  return typeof items === "object" && items !== null
    ? Object.values(items).flatMap((item) => schema.safeParse(item).data ?? [])
    : [];
}
