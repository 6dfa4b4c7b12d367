// On a desktop, what the user types or chooses arrives where it was meant to.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Locator } from "playwright-core";
import { expect, test } from "vitest";
import { Chat } from "../../support/chat.ts";
import { sharedPhones } from "../../support/phones.ts";
import { REPOSITORY } from "../../support/programs.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { commitFiles } from "../../support/tasks.ts";

const DESKTOP = { viewport: { width: 1440, height: 900 }, isMobile: false, hasTouch: false };
const MAC = "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/537.36 Chrome/130.0.0.0 Safari/537.36";
const PICTURE = join(REPOSITORY, "src", "clients", "web", "public", "badge-96.png");

const world = sharedWorld({ agents: ["claude"] });
const phones = sharedPhones();

function focused(target: Locator): Promise<void> {
  return target.and(target.page().locator(":focus")).waitFor();
}

test("a prompt comes back with the folder that was made for it, its choices and its picture", async () => {
  const parent = await world().project();
  const desktop = await phones.paired(world(), DESKTOP);
  const { page } = desktop;
  await page.keyboard.press("n");
  const prompt = page.getByRole("textbox", { name: "Prompt" });
  await prompt.fill("Build it");
  await page.locator("input[type=file]").setInputFiles(PICTURE);
  await desktop.button("Remove badge-96.png").waitFor();

  await desktop.button("Browse folders").click();
  await page.getByRole("button", { name: "Parent folder" }).waitFor();
  await page.getByRole("textbox", { name: "Folder path" }).fill(parent);
  await desktop.button("New folder…").click();
  await page.keyboard.type("a/b\n");
  await page.getByText("A folder needs a name with no /").waitFor();
  // The new folder is the one to use, also before its listing has come.
  let list = (): void => undefined;
  const listing = new Promise<void>((resolve) => (list = resolve));
  await page.route(/\/api\/folders\?.*fresh/, (route) => listing.then(() => route.continue()));
  await page.getByRole("textbox", { name: "Name of the new folder" }).fill("fresh");
  await page.keyboard.press("Enter");
  await desktop.button("New folder…").waitFor();
  await desktop.button("Use this folder").click();
  list();
  await desktop.button("Project: fresh").waitFor();
  expect(existsSync(join(parent, "fresh"))).toBe(true);

  await desktop.choose("Mode", "Never ask");
  await desktop.button("Own worktree").click();
  await page.reload();
  for (const name of ["Project: fresh", "Remove badge-96.png", "Mode"]) await desktop.button(name).waitFor();
  expect(await desktop.button("Own worktree").getAttribute("aria-pressed")).toBe("true");
  expect(await prompt.inputValue()).toBe("Build it");
});

test("typing goes on after the palette, an answer and a picked line, and comments outlast their diff", async () => {
  const chat = await Chat.start(world(), "claude", { permissionMode: "ask" });
  await commitFiles(world(), chat.cwd, { "cart.js": "const a = 1;\n" });
  const desktop = await phones.inChat(chat, { ...DESKTOP, userAgent: MAC });
  const { page } = desktop;
  const { keyboard } = page;
  const composer = desktop.composer();
  await focused(composer);
  await keyboard.press("Meta+k");
  await focused(page.getByRole("combobox"));
  await keyboard.press("Escape");
  await focused(composer);
  await keyboard.type("run:echo const b >> cart.js");
  await keyboard.press("Control+k");
  await keyboard.press("Enter");
  await desktop.button("Allow", desktop.request()).click();
  await chat.replied("done");
  await focused(composer);

  await page.locator(".closing-line").click();
  await page.getByRole("button", { name: /^See its changes/ }).click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await page.getByRole("link", { name: "Changes", exact: true }).click();
  await desktop.button("Commit…").waitFor();
  await page.locator(".line-added").click();
  await keyboard.type("why not");
  const comment = page.getByRole("textbox", { name: "Comment" });
  expect(await comment.inputValue()).toBe("why not");

  await commitFiles(world(), chat.cwd, { "cart.js": readFileSync(join(chat.cwd, "cart.js"), "utf8") });
  await chat.say("committed");
  await page.getByText("No changes").waitFor();
  await keyboard.type(" c?\n");
  const other = await page.context().newPage();
  await other.goto(page.url());
  await desktop.button("1 comment", other).waitFor();
  await desktop.button("Send as one message").click();
  await desktop.prompts().getByText("why not c?").waitFor();
  await focused(composer);
  await desktop.button("1 comment", other).waitFor({ state: "detached" });
  await other.close();

  await keyboard.press("Escape");
  const keys = page.getByRole("textbox", { name: "Keys for the terminal" });
  for (let round = 0; round < 2; round++) {
    await keyboard.press("t");
    await focused(keys);
    await keys.blur();
  }
});
