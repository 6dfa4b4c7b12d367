import { z } from "zod";
import { COUNTS, splitNote, withoutUndefined } from "./schema.ts";
import type { GeminiSchema, JsonSchema } from "./schema.ts";

const SCALARS = ["string", "number", "integer", "boolean", "null"] as const;

/** Types may be in either case, and counts numbers or strings, as people write them and as the API takes them. */
export function toZod(schema: GeminiSchema, path: string): z.ZodType {
  const { description, json, rules } = splitNote(schema.description);
  let type = json ? z.fromJSONSchema(json) : bare(schema, rules ?? {}, path);
  if (schema.nullable) type = type.nullable();
  if (schema.default !== undefined) type = type.default(schema.default);
  const meta = withoutUndefined({ title: schema.title, description });
  return Object.keys(meta).length > 0 ? type.meta(meta) : type;
}

function bare(schema: GeminiSchema, rules: JsonSchema, path: string): z.ZodType {
  if (schema.anyOf) return z.union(schema.anyOf.map((choice) => toZod(choice, path)));
  const type = schema.type?.toLowerCase();
  const counts: JsonSchema = Object.fromEntries(
    COUNTS.flatMap((key) => (schema[key] === undefined ? [] : [[key, Number(schema[key])]])),
  );
  if (type === "object") return object(schema, rules, path);
  if (type === "array") {
    const list = z.array(schema.items ? toZod(schema.items, `${path}[]`) : z.unknown());
    const long = counts.minItems === undefined ? list : list.min(counts.minItems);
    return counts.maxItems === undefined ? long : long.max(counts.maxItems);
  }
  const scalar = SCALARS.find((one) => one === type);
  if (!scalar) throw new Error(`${path} has ${type ? `the unknown type "${schema.type}"` : "no type"}`);
  const { format, pattern, minimum, maximum } = schema;
  // Vertex AI has enums of numbers, which it writes as strings.
  const values = scalar === "string" ? schema.enum : schema.enum?.map(Number);
  const { allOf = [], ...others } = rules;
  const own = withoutUndefined({ type: scalar, enum: values, format, pattern, minimum, maximum, ...counts, ...others });
  const made = z.fromJSONSchema(own);
  // zod lists a string's second and later patterns there.
  return allOf.reduce<z.ZodType>(
    (all, { pattern: more }) => (more && all instanceof z.ZodString ? all.regex(new RegExp(more)) : all),
    made,
  );
}

function object({ properties, required = [] }: GeminiSchema, rules: JsonSchema, path: string): z.ZodType {
  if (!properties) return z.looseObject({});
  const shape = Object.fromEntries(
    Object.entries(properties).map(([key, field]) => {
      const type = toZod(field, `${path}.${key}`);
      return [key, required.includes(key) || field.default !== undefined ? type : type.optional()];
    }),
  );
  return rules.additionalProperties === false ? z.strictObject(shape) : z.object(shape);
}
