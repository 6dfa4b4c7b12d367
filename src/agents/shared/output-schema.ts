import type { JsonSchema } from "../../protocol/run.ts";
import { isRecord } from "../conversation/lenient.ts";

/** These mean the same in every draft. An agent or its API fails the turn for a keyword that it does not know. */
const RULES = new Set(["type", "enum", "required", "description", "minimum", "maximum", "minItems", "maxItems"]);
/** An agent's own output can do without these, and the answer is still checked against them. */
const LEFT_OUT = new Set([
  ...["$schema", "$id", "$comment", "title", "default", "examples"],
  ...[
    "format",
    "pattern",
    "minLength",
    "maxLength",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "uniqueItems",
  ],
]);
const PROPERTY_NAME = /^[\w.-]{1,64}$/;
const MOST_DEPTH = 5;
const MOST_LENGTH = 10_000;

/**
 * The schema for an agent's own structured output. Undefined unless it is an object made of plain keywords. With
 * `isClosed`, each object must also require all of its properties, and is given no others.
 */
export function nativeSchema(schema: JsonSchema | undefined, { isClosed }: { isClosed: boolean }): string | undefined {
  if (schema?.type !== "object" || schema.anyOf || schema.enum) return undefined;
  let fits = true;
  const copy = (node: unknown, depth: number): JsonSchema => {
    fits &&= isRecord(node) && depth <= MOST_DEPTH && Boolean(node.type ?? node.anyOf);
    if (!fits || !isRecord(node)) return {};
    const plain: JsonSchema = {};
    for (const [key, value] of Object.entries(node)) {
      if (RULES.has(key) || (key === "additionalProperties" && value === false)) plain[key] = value;
      else if (key === "const") plain.enum = [value];
      else if (key === "items") plain.items = copy(value, depth + 1);
      else if (key === "anyOf" && Array.isArray(value)) plain.anyOf = value.map((one) => copy(one, depth + 1));
      else if (key === "properties" && isRecord(value) && Object.keys(value).every((name) => PROPERTY_NAME.test(name)))
        plain.properties = Object.fromEntries(Object.entries(value).map(([name, one]) => [name, copy(one, depth + 1)]));
      else fits &&= LEFT_OUT.has(key);
    }
    const types = [node.type].flat();
    if (types.includes("array")) fits &&= "items" in plain;
    if (!isClosed || !types.includes("object")) return plain;
    fits &&= requiresAll(plain);
    return { ...plain, additionalProperties: false };
  };
  const text = JSON.stringify(copy(schema, 0));
  return fits && text.length <= MOST_LENGTH ? text : undefined;
}

function requiresAll({ properties, required }: JsonSchema): boolean {
  const names = isRecord(properties) ? Object.keys(properties) : [];
  return (
    Array.isArray(required) &&
    names.length > 0 &&
    names.length === required.length &&
    names.every((name) => required.includes(name))
  );
}
