import { wrongArguments } from "../../../protocol/errors.ts";
import { COUNTS, withNote, withoutUndefined } from "./schema.ts";
import type { GeminiSchema, JsonSchema } from "./schema.ts";

export interface Translated {
  schema: GeminiSchema;
  /** The places that became JSON strings. */
  fallbacks: string[];
  /** Turns those strings back into values. Whatever has another shape is left for the validator to name. */
  restore: (value: unknown) => unknown;
}

interface Place {
  root: JsonSchema;
  path: string;
  /** The references that were followed to get here. */
  inside: string[];
}

/** Rules that the format has no field for, and that leave the value's type as it is. */
const RULES = [
  "format",
  "exclusiveMinimum",
  "exclusiveMaximum",
  "multipleOf",
  "const",
  "additionalProperties",
  "allOf",
];

export function translateRoot(root: JsonSchema, path = ""): Translated {
  const { $schema: _, $defs: __, ...node } = root;
  return translate(node, { root, path, inside: ["#"] });
}

function translate(given: JsonSchema | boolean | undefined, place: Place): Translated {
  const node = typeof given === "object" ? given : {};
  const { title, description } = node;
  const found = translateBare(node, place) ?? asJson(node, place);
  if (found.isDescribed) return found;
  return { ...found, schema: { ...found.schema, ...withoutUndefined({ title, description, default: node.default }) } };
}

type Bare = Translated & { isDescribed?: true };

/** Undefined for what the format cannot express. */
function translateBare(node: JsonSchema, place: Place): Bare | undefined {
  const { $ref, ...own } = node;
  if ($ref) {
    if (place.inside.includes($ref)) return undefined;
    const name = $ref.slice("#/$defs/".length).replaceAll("~1", "/").replaceAll("~0", "~");
    const inner = { ...place, inside: [...place.inside, $ref] };
    return { ...translate({ ...place.root.$defs?.[name], ...own }, inner), isDescribed: true };
  }
  const choices = choicesOf(node);
  if (choices) return union(node, choices, place);
  if (node.type === "object") return object(node, place);
  if (node.type === "array") return array(node, place);
  return scalar(node);
}

/** The format has enums of strings only, so any other is a choice of single values. */
function choicesOf({ anyOf, oneOf, type, enum: values, ...rest }: JsonSchema): JsonSchema[] | undefined {
  if (values?.some((value) => typeof value !== "string"))
    return values.map((value) =>
      value === null ? { type: "null" } : ({ type: typeof value, const: value } as JsonSchema),
    );
  const { title: _, description: __, default: ___, ...rules } = rest;
  return anyOf ?? oneOf ?? (Array.isArray(type) ? type.map((one) => ({ ...rules, type: one })) : undefined);
}

function union(node: JsonSchema, choices: JsonSchema[], place: Place): Bare | undefined {
  const others = choices.filter(({ type }) => type !== "null");
  const nullable = others.length < choices.length ? { nullable: true } : {};
  const [only] = others;
  if (!only) return choices.length > 0 ? plain({ type: "NULL" }) : undefined;
  if (others.length === 1) {
    const outer = withoutUndefined({ title: node.title, description: node.description, default: node.default });
    const inner = translate({ ...only, ...outer }, place);
    return { ...inner, schema: { ...inner.schema, ...nullable }, isDescribed: true };
  }
  const branches = others.map((choice) => translate(choice, place));
  // Nothing would tell a JSON string in one branch from a plain string in another.
  if (branches.some(({ fallbacks }) => fallbacks.length > 0)) return undefined;
  return plain({ anyOf: branches.map(({ schema }) => schema), ...nullable });
}

function object(node: JsonSchema, place: Place): Bare | undefined {
  const entries = Object.entries(node.properties ?? {});
  // The format has no keys but the listed ones, and the API has refused an object with none.
  if (entries.length === 0 || node.additionalProperties || node.patternProperties) return undefined;
  const fields = new Map(
    entries.map(([key, field]) => [
      key,
      translate(field, { ...place, path: place.path ? `${place.path}.${key}` : key }),
    ]),
  );
  const properties = Object.fromEntries([...fields].map(([key, { schema }]) => [key, schema]));
  const required = node.required?.length ? node.required : undefined;
  return {
    ...withRules(node, { type: "OBJECT", properties, required }),
    fallbacks: [...fields.values()].flatMap(({ fallbacks }) => fallbacks),
    restore(value) {
      if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
      const restored = Object.entries(value).map(([key, field]) => [key, (fields.get(key)?.restore ?? same)(field)]);
      return Object.fromEntries(restored) as unknown;
    },
  };
}

function array(node: JsonSchema, place: Place): Bare | undefined {
  if (node.prefixItems || Array.isArray(node.items)) return undefined;
  const { schema, fallbacks, restore } = translate(node.items, { ...place, path: `${place.path}[]` });
  return {
    ...withRules(node, { type: "ARRAY", items: schema }),
    fallbacks,
    restore: (value) => (Array.isArray(value) ? value.map((item) => restore(item)) : value),
  };
}

function scalar(node: JsonSchema): Bare | undefined {
  const { const: only, ...rest } = node;
  switch (node.type) {
    case "string": {
      const values = (only === undefined ? node.enum : [only])?.map(String);
      if (values?.length === 0) return undefined;
      // The API takes no other format of a string.
      const format = values ? "enum" : node.format === "date-time" ? node.format : undefined;
      const rules = format ? { ...rest, format: undefined } : rest;
      return withRules(rules, { type: "STRING", format, enum: values, pattern: node.pattern });
    }
    case "number":
    case "integer": {
      const isInteger = node.type === "integer";
      // zod gives every integer these bounds.
      const bound = (value: number | undefined): number | undefined =>
        typeof only === "number"
          ? only
          : isInteger && Math.abs(value ?? 0) === Number.MAX_SAFE_INTEGER
            ? undefined
            : value;
      const type = isInteger ? "INTEGER" : "NUMBER";
      return withRules(rest, { type, minimum: bound(node.minimum), maximum: bound(node.maximum) });
    }
    case "boolean":
      return withRules(node, { type: "BOOLEAN" });
    case "null":
      return plain({ type: "NULL" });
    default:
      return undefined;
  }
}

function withRules(node: JsonSchema, schema: GeminiSchema): Bare {
  const rules = RULES.flatMap((key) => (node[key] === undefined ? [] : [[key, node[key]] as const]));
  const counts = Object.fromEntries(COUNTS.map((key) => [key, node[key]?.toString()]));
  const description =
    rules.length > 0 ? withNote(node.description, "rules", Object.fromEntries(rules)) : node.description;
  const described = { ...schema, ...counts, title: node.title, description, default: node.default };
  return { ...plain(withoutUndefined(described)), isDescribed: true };
}

function asJson({ description, ...node }: JsonSchema, { root, path }: Place): Bare {
  return {
    schema: { type: "STRING", description: withNote(description, "json", selfContained(node, root)) },
    fallbacks: [path],
    isDescribed: true,
    restore(value) {
      if (typeof value !== "string") return value;
      try {
        return JSON.parse(value) as unknown;
      } catch {
        throw wrongArguments(`${path}: it must be a string of valid JSON`);
      }
    },
  };
}

/** Brings along what its references point at. */
function selfContained(node: JsonSchema, root: JsonSchema): JsonSchema {
  if (!JSON.stringify(node).includes('"$ref":')) return node;
  const { $schema: _, $defs, ...top } = root;
  const needsTop = JSON.stringify([node, $defs]).includes('"$ref":"#"');
  const whole = JSON.stringify({ ...node, $defs: { ...$defs, ...(needsTop && { arguments: top }) } });
  return JSON.parse(whole.replaceAll('"$ref":"#"', '"$ref":"#/$defs/arguments"')) as JsonSchema;
}

function plain(schema: GeminiSchema): Translated {
  return { schema, fallbacks: [], restore: same };
}

function same(value: unknown): unknown {
  return value;
}
