// An agent's models, modes and efforts. The protocol has an old and a new way to tell of them; here both are options.
import { z } from "zod";
import { CodeTapError } from "../../protocol/errors.ts";
import { type Choices, type Settings, SHARED_MODES } from "../../protocol/session.ts";
import { listOf, maybe, maybeString, parse } from "../conversation/lenient.ts";
import type { Profile } from "./profile.ts";

/** The one mode that holds for any agent, since CodeTap then allows whatever it asks. */
export const ALLOWS_ALL = "yolo";
/** The other mode of an agent that names none. */
const AS_IT_IS = "its-own";

const EFFORT = "thought_level";

export interface Option {
  id: string;
  category?: string;
  current?: string;
  values: { value: string; name: string }[];
  /** For the old way, which has a method for each. */
  setBy?: { method: string; field: string };
}

export interface Change {
  option: Option;
  value: string;
}

const Value = z.object({ value: z.string(), name: z.string() });
const Select = z.object({
  id: z.string(),
  category: maybeString,
  currentValue: z.string(),
  options: listOf(z.union([z.object({ options: listOf(Value) }), Value])),
});
const Offer = z.object({
  configOptions: maybe(listOf(Select)),
  modes: maybe(
    z.object({ currentModeId: z.string(), availableModes: listOf(z.object({ id: z.string(), name: z.string() })) }),
  ),
  models: maybe(
    z.object({
      currentModelId: z.string(),
      availableModels: listOf(z.object({ modelId: z.string(), name: z.string() })),
    }),
  ),
});

/** The options of a conversation that has just been opened. An agent that lists no model may still take one. */
export function optionsIn(reply: unknown, usualModel: string | undefined): Option[] {
  const { modes, models } = parse(Offer, reply) ?? {};
  const mode: Option | undefined = modes && {
    id: "mode",
    category: "mode",
    current: modes.currentModeId,
    values: modes.availableModes.map(({ id, name }) => ({ value: id, name })),
    setBy: { method: "session/set_mode", field: "modeId" },
  };
  const model: Option = {
    id: "model",
    category: "model",
    current: models?.currentModelId ?? usualModel,
    values: models?.availableModels.map(({ modelId, name }) => ({ value: modelId, name })) ?? [],
    setBy: { method: "session/set_model", field: "modelId" },
  };
  return withConfigOptions(mode ? [mode, model] : [model], reply);
}

/** `holder` is a reply or an update that may list them all. */
export function withConfigOptions(options: Option[], holder: unknown): Option[] {
  const listed = parse(Offer, holder)?.configOptions?.map(({ id, category, currentValue, options: values }) => ({
    id,
    category: category ?? id,
    current: currentValue,
    values: values.flatMap((entry) => ("options" in entry ? entry.options : entry)),
  }));
  if (!listed) return options;
  return [...listed, ...options.filter(({ setBy, category }) => setBy && !ofKind(listed, category))];
}

export function withValue(options: Option[], id: string | undefined, current: string): Option[] {
  return options.map((option) => (option.id === id ? { ...option, current } : option));
}

export function ofKind(options: Option[], category: string | undefined): Option | undefined {
  return options.find((option) => option.category === category);
}

export function settingsOf(profile: Profile, options: Option[]): Settings {
  const [model, mode, effort] = ["model", "mode", EFFORT].map((category) => ofKind(options, category));
  const isSet = ([id, value]: [string, string]): boolean =>
    options.some((option) => option.id === id && option.current === value);
  const [known] = Object.entries(profile.modes ?? {}).find(([, values]) => Object.entries(values).every(isSet)) ?? [];
  return {
    model: model?.current && modelName(model, model.current),
    effort: effort?.current && asWord(effort.current),
    permissionMode: known ?? (mode?.current ? modeName(profile, mode.current) : AS_IT_IS),
  };
}

export function choicesOf(profile: Profile, options: Option[]): Pick<Choices, "models" | "modes"> {
  const [model, mode, effort] = ["model", "mode", EFFORT].map((category) => ofKind(options, category));
  const efforts = (profile.capabilities?.effort === false ? [] : (effort?.values ?? [])).map(({ value }) => value);
  const inUse = model?.current ? [{ value: model.current, name: model.current }] : [];
  const own = mode?.values.map(({ value }) => modeName(profile, value)) ?? [AS_IT_IS];
  return {
    models: model
      ? (model.values.length > 0 ? model.values : inUse).map(({ value, name }) => ({
          id: modelName(model, value),
          label: name,
          efforts: efforts.map(asWord),
        }))
      : [],
    modes: profile.modes ? Object.keys(profile.modes) : [...own, ALLOWS_ALL],
  };
}

/** What to set for one of our settings, in this order. It throws if the agent has no such thing. */
export function changesFor(profile: Profile, options: Option[], key: keyof Settings, wanted: string): Change[] {
  const lacks = (what: string, others: string[]): CodeTapError => {
    const fix = others.length > 0 ? `Choose one of: ${others.join(", ")}` : "Leave it out";
    return new CodeTapError("bad_request", `${profile.displayName} has no ${what} "${wanted}". ${fix}.`);
  };
  const choose = (what: string, option: Option | undefined, nameOf: (value: string) => string): Change[] => {
    const values = option?.values.map(({ value }) => value) ?? [];
    const value = values.find((one) => nameOf(one) === wanted) ?? values.find((one) => one === wanted);
    if (!option || value === undefined) throw lacks(what, values.map(nameOf));
    return [{ option, value }];
  };
  if (key === "effort") return choose("effort", ofKind(options, EFFORT), asWord);
  if (key === "model") {
    const option = ofKind(options, "model");
    if (option?.values.length === 0) return [{ option, value: wanted }];
    return choose("model", option, (value) => (option ? modelName(option, value) : value));
  }
  const known = profile.modes?.[wanted];
  const mode = ofKind(options, "mode");
  if (!profile.modes && (wanted === ALLOWS_ALL || (wanted === AS_IT_IS && !mode))) return [];
  if (!known) return choose("mode", mode, (value) => modeName(profile, value));
  return Object.entries(known).map(([id, value]) => {
    const option = options.find((one) => one.id === id);
    if (option?.values.some((one) => one.value === value)) return { option, value };
    throw new CodeTapError(
      "unsupported",
      `This ${profile.displayName} cannot be put in the mode ${wanted}. Upgrade it.`,
    );
  });
}

/** Some agents wrap a model's name in an id of their own. */
function modelName({ values }: Option, value: string): string {
  const { name = value } = values.find((one) => one.value === value) ?? {};
  const isPlainer = name !== "" && value.includes(name) && values.filter((one) => one.name === name).length === 1;
  return asWord(isPlainer ? name : value);
}

/** Names a mode whose rights we do not know. The name must differ from those of the modes that we do know. */
function modeName({ modes = {} }: Profile, value: string): string {
  const name = asWord(/^https?:.*[#/](.+)$/.exec(value)?.[1] ?? value);
  return SHARED_MODES.includes(name) || Object.hasOwn(modes, name) ? `its-${name}` : name;
}

function asWord(text: string): string {
  return text.replace(/[\s\p{Cc}]+|^-/gu, "_").slice(0, 200);
}
