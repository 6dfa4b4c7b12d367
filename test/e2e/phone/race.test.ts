// The evening and the morning of the design's story, on a phone.
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { AGENTS } from "../../support/agents.ts";
import { addCrowd } from "../../support/crowd.ts";
import { expectTexts } from "../../support/phone.ts";
import { sharedPhones } from "../../support/phones.ts";
import { ECHO_SERVER } from "../../support/previews.ts";
import { stop } from "../../support/stops.ts";
import { commitFiles, git, Job, textOf } from "../../support/tasks.ts";
import { testWorld } from "../../support/test-world.ts";
import { png } from "../../support/uploads.ts";
import { waitFor } from "../../support/world.ts";

const phones = sharedPhones();

test("three agents race from New, one fails its check, and Keep ends with one landing and no worktree", async () => {
  const world = await testWorld({ livedIn: true, config: { tasks: { returns: 0 } } });
  const { api, model } = world;
  const [cwd = ""] = await addCrowd(world);
  await commitFiles(world, cwd, { ".codetap.json": JSON.stringify({ dev: ECHO_SERVER }), "cart.js": "total\n" });
  await api.history("listed");
  const phone = await phones.paired(world);
  const { page } = phone;

  await page.getByRole("link", { name: "New session" }).tap();
  await page.getByRole("button", { name: /^Project: / }).tap();
  await page.getByRole("option", { name: /^shop/ }).tap();
  await stop(phone, "New", phone.button("Project: shop"));
  const prompt = page.getByRole("textbox", { name: "Prompt" });
  await prompt.pressSequentially("Add coupons to @car");
  await page.getByRole("button", { name: "cart.js" }).tap();
  await prompt.fill(`${await prompt.inputValue()}\nhold:race`);
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), phone.button("Add a picture or PDF").tap()]);
  await chooser.setFiles({ name: "design.png", mimeType: "image/png", buffer: png(64) });
  await phone.button("Race").tap();
  for (const { displayName } of AGENTS) await page.getByRole("checkbox", { name: displayName }).check();
  await phone.button("Mode").tap();
  await stop(phone, "modes", page.getByRole("menuitemradio", { name: /^Plan only/ }));
  expect(await page.getByRole("menuitemradio").count()).toBeLessThanOrEqual(4);
  await page.getByRole("menuitemradio", { name: /^Ask first/ }).tap();
  await page.getByRole("textbox", { name: "Checks" }).fill("test -f coupon.js");
  await stop(phone, "New with a race", phone.button("Remove design.png"));
  await phone.button("Start a race of 3").tap();

  await stop(phone, "race that asks", phone.request().getByText("echo-server"));
  await phone.answer("Allow");
  const tasks = await api.tasks.list();
  const [claude, codex, gemini] = AGENTS.map(
    ({ id }) =>
      new Job(
        world,
        tasks.find(({ adapter }) => adapter === id)!,
      ),
  );
  for (const { chat } of [claude!, codex!, gemini!])
    await waitFor("its turn", async () => JSON.stringify(await chat.items()).includes("holding race"), {
      timeoutMs: 120_000,
    });
  for (const { chat } of [claude!, codex!])
    await chat.item("the picture", (item) => item.kind === "user" && item.images);
  await gemini!.chat.item("the picture's path", (item) => item.kind === "user" && item.text.includes("design.png"));
  claude!.write("coupon.js", "a long way\n".repeat(12));
  codex!.write("coupon.js", "a short way\n");
  // No tool call made this file, so a landing would otherwise ask whether it is the dev server's.
  await git(world, codex!.chat.cwd, "add", "coupon.js");
  gemini!.write("notes.md", "no coupon\n");
  model.release("race");
  await Promise.all([claude!.until("ready"), codex!.until("ready"), gemini!.until("failed")]);

  await page.goto(world.url);
  const row = page.getByRole("region", { name: "Tasks for you" }).getByRole("link");
  await stop(phone, "Home with a race", row);
  await phone.button("By project").tap();
  await stop(phone, "Home by project", page.getByRole("region", { name: "billing" }));
  await row.tap();
  const cards = page.locator(".race-card");
  await expectTexts(cards, [
    /Codex[^]*1 of 1[^]*\+1\b[^]*Tokens\s+\d/,
    /Claude Code[^]*1 of 1[^]*\+12[^]*Tokens\s+\d/,
    /Gemini CLI[^]*Failed[^]*0 of 1[^]*Tokens\s+\d/,
  ]);
  await stop(phone, "race", cards.last().getByRole("link", { name: /^Open port/ }));
  await cards
    .first()
    .getByRole("link", { name: /^Open port/ })
    .tap();
  await page.frameLocator("iframe").getByText('"url":"/"').waitFor();
  await phone.button("Back").tap();
  await cards.first().getByRole("link", { name: /Codex/ }).tap();
  await stop(phone, "task with a dev server", page.getByText("Running, with PORT="));
  await phone.button("Back").tap();

  await phone.button("Keep…", cards.first()).tap();
  await stop(phone, "keep", page.getByRole("dialog").getByText("notes.md"));
  await phone.button("Keep it, and remove 2 others").tap();
  await stop(phone, "kept", page.getByText("Merged into main."));
  expect(await api.tasks.list()).toMatchObject([{ adapter: "codex", state: "landed" }]);
  expect([textOf(cwd, "coupon.js"), textOf(cwd, "notes.md")]).toEqual(["a short way\n", undefined]);
  expect(tasks.filter(({ worktree }) => existsSync(worktree))).toEqual([]);
  expect((await git(world, cwd, "worktree", "list")).trim().split("\n")).toHaveLength(1);
  expect(await world.tmux.screens()).toEqual([]);

  await page.goto(`${world.url}/new`);
  await stop(phone, "New after a race", page.getByRole("checkbox", { name: "Codex 1 win", checked: true }));
  await phone.button("Mode: Ask first").waitFor();
}, 400_000);
