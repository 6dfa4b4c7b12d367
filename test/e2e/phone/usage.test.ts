// The Usage screen, and a near limit on Home and New.
import { expect, test } from "vitest";
import { Saved } from "../../history/saved.ts";
import { AGENTS } from "../../support/agents.ts";
import { printed } from "../../support/commands.ts";
import { sharedPhones } from "../../support/phones.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { stop } from "../../support/stops.ts";

const DAY = 86_400_000;

const world = sharedWorld();
const phones = sharedPhones();

test("a limit shows on Home and New while it is near, and Usage has the windows and a chart of the tokens", async () => {
  const projects = await Promise.all(["shop", "docs"].map((name) => world().project(name)));
  for (let index = 0; index < 40; index++) {
    const startedAt = Date.now() - (1 + ((index * index) % 26)) * DAY;
    new Saved(world().home, AGENTS[index % 3]!.id, projects[index % 2]!, startedAt)
      .add({ prompt: "Go", reply: "Done" })
      .backdate();
  }
  const now = Math.floor(Date.now() / 1000);
  const use = (usedPercent: number): Promise<string> => {
    world().model.setPlan("codex", [
      { minutes: 300, usedPercent, resetsAt: now + 7200 },
      { minutes: 10_080, usedPercent: 31, resetsAt: now + 200_000 },
    ]);
    return printed(world(), ["run", "--adapter", "codex", "say:hi"], { cwd: projects[0] });
  };
  const phone = await phones.paired(world());
  const { page } = phone;
  const near = page.getByRole("link", { name: /^Codex: 5-hour limit 86% used, resets / });
  await use(86);
  await stop(phone, "near limit", near);

  await page.getByRole("link", { name: "New session" }).tap();
  await page.getByRole("radio", { name: "Codex" }).check();
  await stop(phone, "near limit on New", near);
  await page.getByRole("radio", { name: "Claude Code" }).check();
  await near.waitFor({ state: "detached" });
  await phone.button("Back").tap();
  await near.tap();

  const limits = page.getByRole("region", { name: "Limits" });
  const chart = page.getByRole("slider", { name: "Tokens by day" });
  const day = (): Promise<string | null> => chart.getAttribute("aria-valuetext");
  await stop(phone, "usage", page.getByRole("region", { name: "By model" }).getByText("gemini"));
  expect(await limits.innerText()).toMatch(
    /No figure yet[^]*Codex\s+as of just now[^]*86% used[^]*31% used[^]*gives no figure/,
  );
  await expect.poll(day).toMatch(/: 12k tokens · Codex 12k$/);
  await chart.tap({ position: { x: 1, y: 50 } });
  await expect.poll(day).toMatch(/: 0 tokens$/);
  await chart.press("End");
  await chart.press("ArrowLeft");
  await expect.poll(day).toMatch(/Claude Code \d+k/);
  await page.getByRole("radio", { name: "7 days" }).check();
  await expect.poll(() => chart.getAttribute("aria-valuemax")).toBe("6");
  await page.getByText("The days as a table").tap();
  await page.getByRole("region", { name: "By project" }).scrollIntoViewIfNeeded();
  await stop(phone, "usage table", page.getByRole("table"));

  await use(12);
  await limits.getByText("12% used").waitFor();
  await phone.button("Back").tap();
  await phone.home();
  expect(await page.getByRole("link", { name: /^Codex: / }).count()).toBe(0);

  const desktop = await phones.paired(world(), {
    viewport: { width: 1440, height: 900 },
    isMobile: false,
    hasTouch: false,
  });
  await desktop.page.keyboard.press("u");
  await stop(desktop, "desktop usage", desktop.page.getByRole("slider"));
});
