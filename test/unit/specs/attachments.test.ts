import { existsSync, readdirSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { shapeOf } from "../../../src/features/specs/context/hints.ts";
import { LOGIN_FORM, TOKEN_ROW, TOKENS } from "../../support/specs.ts";
import { png } from "../../support/uploads.ts";
import { Project } from "../changes/project.ts";
import { openSpecs } from "./support.ts";

const hex = (text: string): Buffer => Buffer.from(text.replaceAll(" ", ""), "hex");
const GIF = Buffer.from("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7", "base64");
const WEBP = Buffer.from("UklGRiIAAABXRUJQVlA4IBYAAAAwAQCdASoBAAEADsD+JaQAA3AAAAAA", "base64");
/** The segments of a camera's picture: stored as 2532 by 1170, with a note to turn it. */
const TURNED_JPEG = hex(
  "ffd8 ffe1 0022 457869660000 4d4d002a00000008 0001 0112 0003 00000001 00060000 00000000 ffc0 000b 08 0492 09e4 01 011100 ffda 0008 01 0100 003f00 1234 ffd9",
);
const SVG = `<?xml version="1.0"?><!-- A drawing --><svg xmlns="http://www.w3.org/2000/svg" width="100%" viewBox="0 0 1440 900">
<script>alert(1)</script><text>Forgot your pass<tspan>word?</tspan></text><g><text>Terms &amp; \`\`\` more</text></g></svg>`;
const APP = {
  ".gitignore": "out\n",
  "src/login-form.tsx": LOGIN_FORM,
  "src/login-form.test.tsx": LOGIN_FORM,
  "out/login-form.tsx": LOGIN_FORM,
  "src/Buttons.jsx":
    "const PrimaryBtn = () => <button />;\nconst HiddenButton = () => <b />;\nexport default memo(PrimaryBtn);\n",
  "src/user-avatar/index.vue": "<template><img /></template>",
  "src/Modal.svelte": "<dialog></dialog>",
  "src/Chart.svelte": "<canvas></canvas>",
};

async function open(files: Record<string, string> = { "README.md": "" }) {
  const project = Project.committed(files);
  return { project, here: await openSpecs(project).in(project.root) };
}

test("files are known by their content, and stored beside the spec under safe names", async () => {
  const { here } = await open();
  const given = {
    "../../-it's $(a).txt": png(390, 844),
    "photo.png": TURNED_JPEG,
    a: GIF,
    b: WEBP,
    "c.xml": `\ufeff${SVG}`,
    "spec.md": TOKENS,
    "it-s a": png(2),
  };
  const spec = await here.create({
    files: Object.entries(given).map(([name, bytes]) => ({ name, bytes: Buffer.from(bytes) })),
  });
  expect(readdirSync(dirname(spec.path))).toEqual([
    "a.gif",
    "b.webp",
    "c.svg",
    "it-s-a-2.png",
    "it-s-a.png",
    "photo.jpg",
    "spec.json",
    "spec.md",
  ]);
  for (const hint of [
    "PNG, 390 × 844. Shaped like a phone screen, in portrait.",
    "JPEG, 1170 × 2532. Shaped like a phone screen, in portrait.",
    "SVG, 1440 × 900. Shaped like a desktop screen. Its text:\n\n````text\nForgot your password?\nTerms & ``` more\n````",
    TOKEN_ROW,
  ])
    expect(spec.details).toContain(hint);
  expect(spec).toMatchObject({ problems: [], title: "it-s-a" });
});

test("the project's components that match are named with their paths", async () => {
  const { here } = await open(APP);
  const description = "A dialog with the user's avatar and two buttons";
  const { details } = await here.create({ description, files: [{ name: "a.svg", bytes: Buffer.from(SVG) }] });
  expect(details.split("\n").filter((line) => line.startsWith("- "))).toEqual([
    "- `UserAvatar` (Vue), `src/user-avatar/index.vue`: user, avatar",
    "- `Modal` (Svelte), `src/Modal.svelte`: dialog",
    "- `LoginForm` (React), `src/login-form.tsx`: has the text `Forgot your password?`",
    "- `PrimaryBtn` (React), `src/Buttons.jsx`: button",
  ]);
  expect(await here.context.hints("Sign in", [])).toContain("`LoginForm`");
  expect(await here.context.hints("Billing", [])).toContain(
    "No component of the project matches by name or text. Look in `src`",
  );
});

test.each<[string, Buffer | string, string]>([
  ["notes.png", "Just words", "is not a PNG"],
  ["page.svg", "<html><body><svg></svg></body></html>", "is not a PNG"],
  ["package.json", '{"name": "app"}', "is not a PNG"],
  ["empty.png", "", "is empty"],
  ["cut.png", png(40).subarray(0, 200), "cut short"],
  ["cut.jpg", TURNED_JPEG.subarray(0, -2), "cut short"],
  ["cut.gif", GIF.subarray(0, -3), "cut short"],
  ["cut.webp", WEBP.subarray(0, -4), "cut short"],
  ["cut.svg", SVG.slice(0, -8), "line 2"],
  ["tokens.json", TOKENS.slice(0, -2), "not valid JSON"],
  ["deep.json", '{"a":'.repeat(50_000), "nested too deeply"],
  ["huge.png", Buffer.concat([png(2), Buffer.alloc(10 * 2 ** 20)]), "over the limit"],
])("%s is refused by name, and leaves nothing", async (name, bytes, cause) => {
  const project = new Project();
  const files = [
    { name: "fine.png", bytes: png(2) },
    { name, bytes: Buffer.from(bytes) },
  ];
  const making = (await openSpecs(project).in(project.root)).create({ title: "Broken", files });
  await expect(making).rejects.toThrow(new RegExp(`^"${name}".*${cause}`));
  expect(existsSync(project.at("specs"))).toBe(false);
});

test("of a great many tokens the spec holds the first, and says how many are left", async () => {
  const many = Object.fromEntries(Array.from({ length: 5000 }, (_, at) => [`t${at}`, { $value: at }]));
  const spec = await (
    await open()
  ).here.create({ files: [{ name: "many", bytes: Buffer.from(JSON.stringify(many)) }] });
  expect(spec.details).toMatch(/\| `t1198` .*\n\n3801 more tokens are in the file\.$/);
});

test("attaching and detaching rewrite the hints, and nothing else", async () => {
  const { here } = await open();
  const plain = await here.create({ title: "Sign in", criteria: [{ text: "It works" }] });
  const picture = { name: "a.png", bytes: png(2) };
  await here.update("1", { files: [picture] }, false);
  const both = await here.update("1", { files: [picture, { name: "figma.json", bytes: Buffer.from(TOKENS) }] }, false);
  expect([both.attachments.map(({ name }) => name), both.text.match(/^#+ .*/gm)?.length]).toEqual([
    ["a.png", "figma.json"],
    6,
  ]);
  await expect(here.update("1", { title: "No", files: [{ name: "bad", bytes: hex("00") }] }, false)).rejects.toThrow(
    "bad",
  );
  expect(here.get("1")).toEqual(both);
  expect(await here.update("1", { detach: ["a.png", "figma.json"] }, false)).toEqual(plain);
});

test.each([
  [1080, 1920, "phone"],
  [1170, 8000, "phone width"],
  [2532, 1170, "phone screen, in landscape"],
  [1920, 1080, "desktop"],
  [2880, 1800, "desktop"],
  [820, 1180, "tablet"],
  [48, 48, "icon"],
])("%i by %i is shaped like a %s", (width, height, shape) => {
  expect(shapeOf({ width, height })).toContain(shape);
});
