// The page's clock stands still between two taps, so the second is a quick one however slow this machine is.
import type { Locator } from "playwright-core";
import { expect, test } from "vitest";
import { expectTexts } from "../../support/phone.ts";
import type { Phone } from "../../support/phone.ts";
import { sharedPhones } from "../../support/phones.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { Job } from "../../support/tasks.ts";

const world = sharedWorld({ agents: ["claude"], unprivileged: true });
const phones = sharedPhones();

async function centre(control: Locator): Promise<[x: number, y: number]> {
  const { x, y, width, height } = (await control.boundingBox())!;
  return [x + width / 2, y + height / 2];
}

/** Taps, and 200 ms later taps at each place that `next` gives. */
async function tapTwice({ page }: Phone, first: Locator, next: () => Promise<[number, number][]>): Promise<void> {
  await first.tap({ trial: true });
  await page.clock.pauseAt((await page.evaluate(() => Date.now())) + 2000);
  await page.touchscreen.tap(...(await centre(first)));
  const places = await next();
  await page.clock.runFor(200);
  for (const place of places) await page.touchscreen.tap(...place);
  await page.clock.resume();
}

test("a second tap confirms no sheet, closes none, presses nothing under one, and deletes no other row", async () => {
  const job = await Job.create(world(), { adapter: "claude", brief: "write:new.txt", unattended: true });
  const cwd = await world().project();
  const spec = await world().api.specs.create({ cwd, title: "Sign in", criteria: [{ text: "It works" }] });
  for (const text of ["one", "two", "three"]) await world().api.prompts.save(text);
  const [phone] = await Promise.all([phones.paired(world()), job.until("ready")]);
  const { page } = phone;
  const sheet = page.getByRole("dialog");
  const changes: string[] = [];
  page.on("request", (request) => request.method() === "GET" || changes.push(request.method()));
  await page.clock.install();

  for (const [path, opener, confirm] of [
    [`/specs/${spec.id}?cwd=${encodeURIComponent(cwd)}`, "Approve…", /^Approve$/],
    [`/tasks/${job.id}`, "Review…", /^Start/],
    [`/tasks/${job.id}`, "Land…", /^Merge$/],
  ] as const) {
    await page.goto(world().url + path);
    const button = sheet.getByRole("button", { name: confirm, disabled: false });
    await tapTwice(phone, phone.button(opener), async () => [await centre(button), [195, 20]]);
    await phone.button("Cancel", sheet).tap();
    expect(changes, opener).toEqual([]);
  }

  await phone.button("Review…").tap({ trial: true });
  const land = await centre(phone.button("Land…"));
  await phone.button("Review…").tap();
  await phone.button("Cancel", sheet).tap({ trial: true });
  // A button of the sheet that closes it, right above Land….
  await phone.button("Cancel", sheet).evaluate((button, [x, y]) => {
    Object.assign(button.style, { position: "fixed", left: `${x - 30}px`, top: `${y - 22}px`, zIndex: 1 });
  }, land);
  await tapTwice(phone, phone.button("Cancel", sheet), () => sheet.waitFor({ state: "detached" }).then(() => [land]));
  await phone.button("Land…").tap({ trial: true });

  await phone.openSession(job.chat.id);
  await phone.button("Add").tap();
  const remove = sheet.getByRole("button", { name: /^Delete/ });
  await remove.nth(1).tap({ trial: true });
  const spot = await centre(remove.nth(1));
  await tapTwice(phone, remove.nth(1), async () => {
    await expectTexts(remove, ["Delete", "Delete"]);
    expect(await Promise.all([0, 1].map((index) => centre(remove.nth(index))))).toContainEqual(spot);
    return [spot];
  });
  await phone.button("Done", sheet).tap();
  expect(changes).toEqual(["DELETE"]);
});
