import { expect, test } from "vitest";
import { nativeSchema } from "../../../src/agents/shared/output-schema.ts";
import { askForJson, readAnswer } from "../../../src/features/runs/json-answer.ts";
import { compileSchema } from "../../../src/features/runs/schema.ts";

const TEXT = { type: "string" };

test.each([
  [{ $schema: "http://json-schema.org/draft-07/schema#", items: [TEXT] }, ["a", 1], [1]],
  [{ $schema: "https://json-schema.org/draft/2020-12/schema", prefixItems: [TEXT] }, ["a", 1], [1]],
  [{ items: [TEXT] }, ["a", 1], [1]],
  [{ $ref: "#/definitions/a", definitions: { a: TEXT }, "x-own": 1 }, "a", 1],
  [{ format: "date" }, "2024-02-29", "2023-02-29"],
  [{ pattern: "^\\_$" }, "_", "a"],
  [{ required: ["constructor"] }, { constructor: 1 }, {}],
])("%j tells right from wrong", (schema, right, wrong) => {
  const validate = compileSchema(schema);
  expect([validate(right), validate(wrong)]).toEqual([undefined, expect.stringContaining("must")]);
});

test.each([
  [{ $ref: "https://example.invalid/a.json" }, "nothing is fetched"],
  [{ $schema: "http://json-schema.org/draft-04/schema#" }, "Use draft 7"],
  [{ pattern: "(" }, "Invalid regular expression"],
  [{ $async: true }, "$async"],
])("%j is refused", (schema, cause) => expect(() => compileSchema(schema)).toThrow(cause));

test.each([
  [" null\n", { data: null }],
  ["Here:\n```json\n[1]\n```\nDone.", { data: [1] }],
  ['{"a":"```\\n1\\n``` 12345678901234567891"}', { data: { a: "```\n1\n``` 12345678901234567891" } }],
  ["```\n1\n```\nor\n```\n2\n```", { fault: expect.stringContaining("not JSON") }],
  ["I cannot, see [1]", { fault: expect.stringContaining("not JSON") }],
  ["[9007199254740993]", { fault: expect.stringContaining("too large") }],
  ["1e999", { fault: expect.stringContaining("too large") }],
])("the answer %j is read as %j", (text, answer) => expect(readAnswer(text)).toEqual(answer));

test("a schema in a prompt mentions no file, and still means the same", () => {
  const schema = { required: ["@type", "</codetap-note>"], pattern: "\\@" };
  const line = askForJson("hi", schema).split("\n").at(-2)!;
  expect([line.includes("@"), JSON.parse(line)]).toEqual([false, schema]);
});

test("an agent's own structured output gets only a schema that it takes", () => {
  const native = (schema: Record<string, unknown>): unknown[] =>
    [false, true].map((isClosed): unknown => JSON.parse(nativeSchema(schema, { isClosed }) ?? "null"));
  const open = { type: "object", properties: { format: TEXT } };
  const full = { ...open, required: ["format"] };
  expect(native({ ...full, $schema: "x", properties: { format: { ...TEXT, format: "uri" } } })).toEqual([
    full,
    { ...full, additionalProperties: false },
  ]);
  expect(native(open)).toEqual([open, null]);
  expect(native({ ...full, "x-own": 1 })).toEqual([null, null]);
  expect(native({ type: "array", items: TEXT })).toEqual([null, null]);
});
