// Draws the app's PNG icons from icon.svg: node scripts/run-ts.mjs scripts/make-icons.ts
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { launchBrowser } from "../test/support/browser.ts";
import { REPOSITORY } from "../test/support/programs.ts";

const folder = join(REPOSITORY, "src", "clients", "web", "public");
const rounded = readFileSync(join(folder, "icon.svg"), "utf8");
// iOS and Android cut their own shape, and the status bar takes only an outline.
const square = rounded.replace(/ rx="\d+"/, "");
const outline = rounded.replace(/<rect[^>]*>/, "").replace("0 0 64 64", "10 10 44 44");

const browser = await launchBrowser();
const page = await browser.newPage();
for (const [name, size, svg] of [
  ["icon", 192, rounded],
  ["icon", 512, rounded],
  ["icon", 180, square],
  ["icon-maskable", 512, square],
  ["badge", 96, outline],
] as const) {
  await page.setViewportSize({ width: size, height: size });
  await page.setContent(`<body style="margin: 0; display: grid">${svg}`);
  await page.screenshot({ path: join(folder, `${name}-${size}.png`), omitBackground: true });
}
await browser.close();
