import { expect, test } from "vitest";
import { readTokens } from "../../../src/features/specs/tokens/tokens.ts";

/** Each table as lines of `name type value<alias ...`. */
function read(json: unknown, isNamed = false): { format?: string; problems?: string[]; lines?: string[] } {
  const file = readTokens(JSON.stringify(json), isNamed);
  const lines = file?.tables.flatMap(({ title, modes, rows }) => [
    ...(title ? [`# ${[title, ...modes].join(" ").trim()}`] : []),
    ...rows.map(({ name, type = "-", values }) => {
      const cells = values.map((cell) => (cell ? `${cell.value ?? "?"}${cell.alias ? `<${cell.alias}` : ""}` : "-"));
      return [name, type, ...cells].join(" ");
    }),
  ]);
  return { format: file?.format, problems: file?.problems, lines };
}

test("DTCG: inherited types, both kinds of alias, root tokens, extended groups and composite values", () => {
  const file = {
    $schema: "https://www.designtokens.org/schemas/2025.10/format.json",
    color: {
      $type: "color",
      blue: { $root: { $value: { colorSpace: "srgb", components: [0, 0.4, 0.8], alpha: 0.5 } } },
      wide: { $value: { colorSpace: "oklch", components: [0.7, 0.1, 200] } },
    },
    action: { $value: "{color.blue.$root}" },
    same: { $ref: "#/action/$value" },
    green: { $type: "number", $value: { $ref: "#/color/blue/$root/$value/components/1" } },
    button: { $type: "dimension", gap: { $value: { value: 8, unit: "px" } }, value: { $value: "1rem" } },
    big: { $extends: "{button}", gap: { $value: { value: 1.5, unit: "rem" } } },
    line: { $type: "border", $value: { color: "{action}", width: "{button.gap}", style: "solid" } },
  };
  expect(read(file)).toEqual({
    format: "W3C DTCG",
    problems: [],
    lines: [
      "color.blue.$root color #0066cc80",
      "color.wide color oklch(0.7 0.1 200)",
      "action color #0066cc80<color.blue.$root",
      "same color #0066cc80<action",
      "green number 0.4<color.blue.$root.components.1",
      "button.gap dimension 8px",
      "button.value dimension 1rem",
      "big.gap dimension 1.5rem",
      "big.value dimension 1rem",
      "line border color: #0066cc80; width: 8px; style: solid",
    ],
  });
});

test("a cycle or an alias to nowhere is reported once, and costs only the tokens that need it", () => {
  const file = {
    into: { $value: "{b}" },
    b: { $value: "{a}" },
    a: { $value: "{b}" },
    lost: { $value: "1px {constructor}" },
    one: { $extends: "{two}" },
    two: { $extends: "{one}" },
    fine: { $value: 0 },
  };
  expect(read(file)).toMatchObject({
    lines: ["into - ?<b", "b - ?<a", "a - ?<b", "lost - ?", "fine - 0"],
    problems: [
      "These aliases form a cycle: `one` → `two` → `one`.",
      "These aliases form a cycle: `a` → `b` → `a`.",
      "`lost` refers to `constructor`, which is not in the file.",
    ],
  });
});

const SETS = {
  core: {
    white: { value: "#fff", type: "color" },
    black: { value: "#000", type: "color" },
    unit: { value: "4", type: "spacing" },
  },
  light: { page: { value: "{white}", type: "color" }, gap: { value: "{unit} * 2", type: "spacing" } },
  dark: {
    page: {
      value: "{black}",
      type: "color",
      $extensions: { "studio.tokens": { modify: { type: "lighten", value: "0.1" } } },
    },
  },
};

test("Tokens Studio: each theme is a mode, in which aliases are resolved", () => {
  const $themes = ["light", "dark"].map((name) => ({ name, selectedTokenSets: { [name]: "enabled", core: "source" } }));
  expect(read({ ...SETS, $themes, $metadata: { tokenSetOrder: ["core", "light", "dark"] } })).toEqual({
    format: "Tokens Studio",
    problems: [],
    lines: [
      ...["# Themes light dark", "page color #fff<white lighten(#000, 0.1)<black", "gap spacing 4 * 2 -"],
      ...["# core", "white color #fff", "black color #000", "unit spacing 4"],
    ],
  });
});

test("Tokens Studio: sets are known by their aliases where nothing else says so", () => {
  expect(read(SETS)).toMatchObject({
    problems: [],
    lines: expect.arrayContaining(["# light", "page color #fff<white"]),
  });
  expect(read(SETS.core)).toMatchObject({
    format: "Tokens Studio",
    lines: expect.arrayContaining(["white color #fff"]),
  });
});

const alias = (id: string): object => ({ type: "VARIABLE_ALIAS", id });

test("Figma Variables: modes, aliases into another collection, an extended collection and a cycle", () => {
  const modes = [
    { modeId: "l", name: "Light" },
    { modeId: "d", name: "Dark" },
  ];
  const variable = (id: string, variableCollectionId: string, valuesByMode: object): [string, object] => [
    id,
    { id, name: `color/${id}`, variableCollectionId, resolvedType: "COLOR", valuesByMode },
  ];
  const meta = {
    variableCollections: {
      p: {
        id: "p",
        name: "Palette",
        defaultModeId: "2",
        modes: [
          { modeId: "1", name: "Old" },
          { modeId: "2", name: "New" },
        ],
      },
      t: { id: "t", name: "Theme", defaultModeId: "l", modes },
      b: {
        ...{
          id: "b",
          name: "Brand",
          parentVariableCollectionId: "t",
          variableOverrides: { page: { "b/d": { r: 0, g: 1, b: 0, a: 1 } } },
        },
        modes: modes.map(({ modeId, name }) => ({ modeId: `b/${modeId}`, name, parentModeId: modeId })),
      },
    },
    variables: Object.fromEntries([
      variable("red", "p", { 1: { r: 0.5, g: 0, b: 0, a: 1 }, 2: { r: 1, g: 0, b: 0, a: 1 } }),
      variable("page", "t", { l: alias("red"), d: { r: 0, g: 0, b: 0, a: 0.5 } }),
      variable("card", "t", { l: alias("card"), d: alias("page") }),
    ]),
  };
  expect(read({ status: 200, error: false, meta })).toEqual({
    format: "Figma Variables",
    problems: ["These aliases form a cycle: `color/card` → `color/card`."],
    lines: [
      ...["# Palette Old New", "color/red color #800000 #ff0000"],
      ...[
        "# Theme Light Dark",
        "color/page color #ff0000<color/red #00000080",
        "color/card color ?<color/card #00000080<color/page",
      ],
      ...[
        "# Brand Light Dark",
        "color/page color #ff0000<color/red #00ff00",
        "color/card color ?<color/card #00ff00<color/page",
      ],
    ],
  });
});

test("Figma Variables: one collection, as a plugin saves it", () => {
  const variables = [
    { id: "a", name: "gap", type: "FLOAT", valuesByMode: { "1:0": 8.000000119 } },
    { id: "b", name: "on", type: "BOOLEAN", valuesByMode: { "1:0": false } },
  ];
  expect(read({ id: "c", name: "Sizes", modes: { "1:0": "Value" }, variables }).lines).toEqual([
    "# Sizes Value",
    "gap number 8",
    "on boolean false",
  ]);
});

test("other JSON is tokens only where its name says so", () => {
  expect(read({ name: "app", version: "1.0.0", type: "module" }).format).toBeUndefined();
  expect(read({ color: { primary: "#f00", link: "{color.primary}" } }, true).lines).toEqual([
    "color.primary - #f00",
    "color.link - #f00<color.primary",
  ]);
  expect(() => read({}, true)).toThrow("no design tokens");
  expect(() => readTokens('{\r\n"a": {\r\n"$value" 1}}', false)).toThrow("line 3");
});

test("aliases that multiply are cut short, and do not fill the memory", () => {
  const levels = (make: (below: string) => object): object =>
    Object.fromEntries(Array.from({ length: 60 }, (_, at) => [`t${at}`, at ? make(`{t${at - 1}}`) : { $value: "x" }]));
  for (const make of [(below: string) => ({ $value: below + below }), (below: string) => ({ $value: [below, below] })])
    expect(read(levels(make)).lines?.at(-1)?.length).toBeLessThan(1100);
  expect(() => read(levels((below) => ({ a: { $extends: below }, b: { $extends: below } })))).toThrow("more tokens");
});
