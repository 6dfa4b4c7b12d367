import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import * as mini from "zod/mini";
import {
  fromGeminiDeclaration,
  type GeminiSchema,
  toGeminiDeclaration,
} from "../../../src/clients/library/gemini/index.ts";

function translate<T>(schema: z.ZodType<T>) {
  const warnings: string[] = [];
  const onWarning = (warning: string): unknown => warnings.push(warning);
  return { warnings, ...toGeminiDeclaration({ name: "tool", description: "Does it.", schema }, { onWarning }) };
}

/** The fields of `Schema` in Google's reference of the Gemini API, and the limits that its errors name. */
const FIELDS =
  "type format title description nullable enum maxItems minItems properties required minProperties maxProperties minLength maxLength pattern example anyOf propertyOrdering default items minimum maximum";

function expectInFormat(schema: GeminiSchema): void {
  expect(FIELDS.split(" ")).toEqual(expect.arrayContaining(Object.keys(schema)));
  expect(schema.type === undefined).toBe(schema.anyOf !== undefined);
  expect([undefined, "enum", "date-time"]).toContain(schema.format);
  if (schema.enum) expect(schema.type).toBe("STRING");
  if (schema.type === "OBJECT") expect(Object.keys(schema.properties ?? {})).not.toEqual([]);
  if (schema.type === "ARRAY") expectInFormat(schema.items!);
  for (const inner of [...Object.values(schema.properties ?? {}), ...(schema.anyOf ?? [])]) expectInFormat(inner);
}

const key = fc.stringMatching(/^[a-z]\w{0,5}$/);
const small = fc.nat(5);
const { object: objects } = fc.letrec<{ any: z.ZodType; object: z.ZodType }>((tie) => ({
  any: fc
    .tuple(
      fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom(z.string(), z.number(), z.int(), z.boolean(), z.number().positive(), z.string().regex(/^a+$/)),
        fc.tuple(small, small).map(([least, more]) =>
          z
            .string()
            .min(least)
            .max(least + more),
        ),
        fc.tuple(fc.integer(), small).map(([least, more]) =>
          z
            .int()
            .min(least)
            .max(least + more),
        ),
        fc.uniqueArray(fc.string(), { minLength: 2 }).map((values) => z.enum(values)),
        tie("any").map((item) => z.array(item)),
        fc.tuple(tie("any"), small).map(([item, least]) => z.array(item).min(least)),
        tie("object"),
      ),
      fc.option(fc.string({ unit: "grapheme" })),
    )
    .map(([schema, description]) => (description === null ? schema : schema.describe(description))),
  object: fc
    .dictionary(key, fc.tuple(tie("any"), fc.boolean()), { minKeys: 1, maxKeys: 4 })
    .map((fields) => Object.entries(fields).map(([name, [one, needed]]) => [name, needed ? one : one.optional()]))
    .map((entries) => z.object(Object.fromEntries(entries))),
}));

test("strings, numbers, booleans, enums, arrays, objects, optionals and descriptions come back as they were", () => {
  const jsonOf = (schema: z.ZodType): object => z.toJSONSchema(schema, { io: "input" });
  fc.assert(
    fc.property(objects, (schema) => {
      const { declaration, warnings } = translate(schema);
      expect(warnings).toEqual([]);
      expectInFormat(declaration.parameters!);
      const back = fromGeminiDeclaration(JSON.parse(JSON.stringify(declaration)) as typeof declaration);
      expect(jsonOf(back.schema)).toEqual(jsonOf(schema));
      expect(toGeminiDeclaration(back).declaration).toEqual(declaration);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("unions, null and literals need no fallback", () => {
  const { declaration, warnings, parse } = translate(
    z.object({
      id: z.union([z.string(), z.int()]).nullable().describe("Either"),
      shape: z.discriminatedUnion("kind", [
        z.object({ kind: z.literal("dot") }),
        z.object({ kind: z.literal("line") }),
      ]),
      level: z.literal([1, 2]).default(1),
      note: z.string().max(3).describe("Short").nullable().optional(),
    }),
  );
  const kind = (name: string) => ({
    type: "OBJECT",
    properties: { kind: { type: "STRING", format: "enum", enum: [name] } },
    required: ["kind"],
  });
  expect(warnings).toEqual([]);
  expect(declaration.parameters).toEqual({
    type: "OBJECT",
    properties: {
      id: { anyOf: [{ type: "STRING" }, { type: "INTEGER" }], nullable: true, description: "Either" },
      shape: { anyOf: [kind("dot"), kind("line")] },
      level: { anyOf: [1, 2].map((only) => ({ type: "NUMBER", minimum: only, maximum: only })), default: 1 },
      note: { type: "STRING", maxLength: "3", nullable: true, description: "Short" },
    },
    required: ["id", "shape"],
  });
  const args = { id: null, shape: { kind: "dot" } };
  for (const read of [parse, (args: unknown) => fromGeminiDeclaration(declaration).schema.parse(args)]) {
    expect(read(args)).toEqual({ ...args, level: 1 });
    expect(() => read({ ...args, level: 3 })).toThrow(/level/);
  }
});

test("what the format lacks is a JSON string, with one warning, which the parser restores and validates", () => {
  const Tree = z.object({
    name: z.string(),
    get children() {
      return z.array(Tree);
    },
  });
  const schema = z.object({
    scores: z.record(z.string(), z.number()).describe("By name"),
    rows: z.array(z.object({ pair: z.tuple([z.string(), z.int()]).nullable() })),
    either: z.union([z.string(), z.record(z.string(), z.string())]),
    anything: z.unknown(),
    tree: Tree,
  });
  const { declaration, warnings, parse } = translate(schema);
  expect(warnings).toEqual([
    expect.stringContaining('scores, rows[].pair, either, anything, tree.children[] of "tool"'),
  ]);
  expectInFormat(declaration.parameters!);
  expect(declaration.parameters?.properties?.scores).toEqual({
    type: "STRING",
    description: expect.stringMatching(/^By name\nA string of JSON.*"additionalProperties":\{"type":"number"\}/),
  });

  const leaf = { name: "leaf", children: [] };
  const value = { scores: { a: 1 }, rows: [{ pair: ["x", 1] }, { pair: null }], either: "{}", anything: [1] };
  const args = {
    scores: '{"a":1}',
    rows: [{ pair: '["x",1]' }, { pair: null }],
    either: '"{}"',
    anything: "[1]",
    tree: { name: "top", children: [JSON.stringify(leaf)] },
  };
  const whole = { ...value, tree: { name: "top", children: [leaf] } };
  expect(parse(args)).toEqual(whole);
  expect(parse({ ...args, scores: { a: 1 } })).toEqual(whole);
  expect(() => parse({ ...args, scores: '{"a":"one"}' })).toThrow(/scores\.a: .*expected number/);
  expect(() => parse({ ...args, rows: [{ pair: "[x" }] })).toThrow(/rows\[\]\.pair: .*valid JSON/);
  expect(() => parse({ ...args, rows: 7 })).toThrow(/rows: .*expected array/);

  const back = fromGeminiDeclaration(declaration).schema;
  expect(back.parse(whole)).toEqual(whole);
  expect(back.safeParse({ ...whole, tree: { name: "top", children: [{ name: 1, children: [] }] } }).success).toBe(
    false,
  );
  expect(fromGeminiDeclaration(translate(Tree).declaration).schema.parse(whole.tree)).toEqual(whole.tree);
});

test("a rule with no field is told to the model, and holds in the parser and on the way back", () => {
  const { declaration, parse, warnings } = translate(z.strictObject({ to: z.email(), step: z.number().multipleOf(5) }));
  expect(warnings).toEqual([]);
  expectInFormat(declaration.parameters!);
  for (const read of [parse, (args: unknown) => fromGeminiDeclaration(declaration).schema.parse(args)]) {
    const good = { to: "a@example.com", step: 10 };
    expect(read(good)).toEqual(good);
    for (const wrong of [{ to: "a" }, { step: 7 }, { more: 1 }]) expect(() => read({ ...good, ...wrong })).toThrow(/./);
  }
});

test("a tool may take nothing, or something that is no object, and be written in zod/mini", () => {
  expect(translate(z.object({})).declaration).toEqual({ name: "tool", description: "Does it." });
  expect(translate(z.object({})).parse(undefined)).toEqual({});
  expect(translate(z.record(z.string(), z.int())).parse({ input: '{"a":1}' })).toEqual({ a: 1 });
  const { parse } = toGeminiDeclaration({ name: "a", description: "", schema: mini.object({ on: mini.boolean() }) });
  expect(parse({ on: true })).toEqual({ on: true });
});

test("by default the same warning is emitted once", () => {
  const emit = vi.spyOn(process, "emitWarning").mockReturnValue();
  const tool = { name: "again", description: "", schema: z.object({ a: z.any(), b: z.any() }) };
  expect(toGeminiDeclaration(tool).warning).toBe(toGeminiDeclaration(tool).warning);
  expect(emit).toHaveBeenCalledTimes(1);
  emit.mockRestore();
});

test("declarations written by hand are read, and mistakes are named", () => {
  const list = { type: "array", items: { type: "INTEGER", format: "enum", enum: ["1", "2"] }, minItems: 1 };
  const { schema } = fromGeminiDeclaration({ name: "a", parameters: { type: "object", properties: { list } } });
  expect([{}, { list: [2] }, { list: [] }, { list: [3] }].map((args) => schema.safeParse(args).success)).toEqual([
    ...[true, true, false, false],
  ]);
  const plain = fromGeminiDeclaration({ name: "a", parametersJsonSchema: z.toJSONSchema(z.object({ n: z.int() })) });
  expect(plain.schema.safeParse({ n: "1" }).success).toBe(false);
  const odd = { type: "OBJECT", properties: { when: { type: "DATE" } } };
  expect(() => fromGeminiDeclaration({ name: "a", parameters: odd })).toThrow(/parameters.when has the unknown type/);
  expect(() => translate(z.object({ when: z.date() }))).toThrow(/Date.*z\.iso\.datetime/);
  expect(() => toGeminiDeclaration({ name: "1 a", description: "", schema: z.object({}) })).toThrow(/name/);
});
