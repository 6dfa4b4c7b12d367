import { join } from "node:path";
import type { Browser, BrowserContextOptions, Locator, Page } from "playwright-core";
import { REPOSITORY } from "../../test/support/programs.ts";
import type { World } from "../../test/support/world.ts";

export const PHONE = { viewport: { width: 390, height: 760 }, isMobile: true, hasTouch: true };
export const DESKTOP = { viewport: { width: 1440, height: 780 } };

/** A paired page. It fails unless the font Inter is installed, since a server has no interface font of its own. */
export async function openApp(browser: Browser, world: World, device: BrowserContextOptions): Promise<Page> {
  const page = await browser.newPage({ ...device, deviceScaleFactor: 2, reducedMotion: "reduce" });
  await page.addInitScript(
    `addEventListener("DOMContentLoaded", () => document.documentElement.style.setProperty("--sans", "Inter"))`,
  );
  await page.goto((await world.api.createPairing()).url);
  await page.evaluate(`new FontFace("Inter", "local(Inter Regular), local(Inter)").load().then(() => undefined)`);
  await page.getByRole("link", { name: "New session" }).first().waitFor();
  return page;
}

/** Takes the picture once all of these show. */
export async function shoot(name: string, first: Locator, ...others: Locator[]): Promise<void> {
  for (const locator of [first, ...others]) await locator.first().waitFor();
  await first.page().screenshot({ path: join(REPOSITORY, "docs", "screenshots", `${name}.png`) });
}
