// Saved conversations in the app: finding, reading and labelling them.
import fs from "node:fs";
import { dirname, join } from "node:path";
import type { Locator } from "playwright-core";
import { expect, test } from "vitest";
import { Saved } from "../../history/saved.ts";
import { Chat } from "../../support/chat.ts";
import { numberedTurns, saveConversation } from "../../support/history.ts";
import type { Turn } from "../../support/history.ts";
import { expectTexts } from "../../support/phone.ts";
import type { Phone } from "../../support/phone.ts";
import { sharedPhones } from "../../support/phones.ts";
import { expectInView, jumpsWhileScrolling, scrollUntil } from "../../support/scrolling.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { testWorld } from "../../support/test-world.ts";
import { MATRIX, waitFor } from "../../support/world.ts";
import type { AgentId } from "../../support/world.ts";

const world = sharedWorld({ agents: ["claude"] });
const phones = sharedPhones();

async function save(agent: AgentId, cwd: string, ...turns: Turn[]): Promise<Saved & { chat: Chat }> {
  const saved = saveConversation(world(), agent, cwd, ...turns);
  const { sessionId } = await waitFor("the saved session", () => world().api.session(saved.id));
  return Object.assign(saved, { chat: new Chat(world(), sessionId, cwd) });
}

function rows({ page }: Phone, group: string): Locator {
  return page.getByRole("region", { name: group, exact: true }).getByRole("listitem");
}

function marked({ page }: Phone): Promise<string[]> {
  return page.evaluate(() => [...(CSS.highlights.get("hit") ?? [])].map(String));
}

test.each(MATRIX)("$id: a search opens at its hit, and reading goes on from there to a growing end", async ({ id }) => {
  const turns = numberedTurns(150);
  turns[40]!.reply = `${"Far above.\n\n".repeat(60)}The **${id}Zebra** <i>crossed</i> here.${"\n\nFar below.".repeat(60)}`;
  const saved = await save(id, await world().project(), ...turns);
  const phone = await phones.paired(world());
  const { page } = phone;
  await waitFor("the search", async () => (await world().api.sessions({ q: `${id}zeb` })).total);
  await page.getByRole("searchbox").fill(`${id}zeb`);
  await expectTexts(rows(phone, "Results"), [/<i>crossed<\/i> here/]);
  await expectTexts(page.locator("mark"), [new RegExp(`^${id}Zeb`)]);
  await rows(phone, "Results").tap();

  const word = page.getByRole("group", { name: "Search match" }).locator("strong");
  await expectInView(word);
  expect(await marked(phone)).toEqual([expect.stringMatching(`^${id}Zeb`)]);
  await page.reload();
  await expectInView(word);

  await page.getByRole("log").dispatchEvent("pointerdown");
  expect(await jumpsWhileScrolling(phone, 400, "prompt 75")).toEqual([]);
  await scrollUntil(phone, "down", page.getByText("reply 149"));
  saved.add({ prompt: "One more", reply: "Appended meanwhile" });
  await scrollUntil(phone, "down", page.getByText("Appended meanwhile"));
  saved.add({ prompt: "And another", reply: "Followed by itself" });
  await expectInView(page.getByText("Followed by itself"));

  await page.reload();
  await expectInView(word);
  await phone.button("Latest").tap();
  await expectInView(page.getByText("Followed by itself"));
  expect(await marked(phone)).toEqual([]);
  await phone.button("Back").tap();
  await expectTexts(rows(phone, "Results"), [/crossed/]);
});

test("a project and an agent each have an address, and Back undoes a filter", async () => {
  const [one, two] = [await world().project("a & b"), await world().project()];
  await save("codex", one, { prompt: "Codex in one", reply: "." });
  await save("gemini", one, { prompt: "Gemini in one", reply: "." });
  const phone = await phones.paired(world());
  const { page } = phone;
  await phone.button("Project").tap();
  await page.getByRole("dialog").getByRole("button", { name: "a & b" }).tap();
  await expectTexts(rows(phone, "Recent"), [/a & b/, /a & b/]);
  await phone.button("Agent").tap();
  await phone.button("Codex").tap();
  await expectTexts(rows(phone, "Recent"), [/Codex in one/]);
  await page.reload();
  await expectTexts(rows(phone, "Recent"), [/Codex in one/]);

  // What is saved meanwhile joins the list only if it belongs there.
  await save("codex", two, { prompt: "Codex in two", reply: "." });
  await save("codex", one, { prompt: "Codex again", reply: "." });
  await expect
    .poll(() => rows(phone, "Recent").filter({ hasText: "Codex again" }).count(), { timeout: 20_000 })
    .toBe(1);
  await expectTexts(rows(phone, "Recent"), [/a & b/, /a & b/]);
  await page.goBack();
  await expectTexts(rows(phone, "Recent"), [/a & b/, /a & b/, /a & b/]);
});

test("a session is renamed, exported, pinned and archived", async () => {
  const cwd = await world().project();
  const { chat } = await save("codex", cwd, { prompt: "Old name", reply: "Keep **this**" });
  await save("codex", cwd, { prompt: "Bystander", reply: "." });
  const phone = await phones.paired(world());
  const { page } = phone;
  await page.goto(`${world().url}/?${new URLSearchParams({ project: cwd })}`);
  async function inMenu(row: Locator, work: () => Promise<unknown>): Promise<void> {
    await row.tap();
    await phone.button("More").tap();
    await work();
    await phone.button("Done").tap();
    await phone.button("Back").tap();
  }

  await inMenu(rows(phone, "Recent").filter({ hasText: "Old name" }), async () => {
    await phone.button("Rename").tap();
    await page.getByRole("textbox", { name: "Title" }).fill("Größe / <b>");
    await phone.button("Save").tap();
    await page.getByRole("definition").getByText("Größe / <b>").waitFor();
    const [download] = await Promise.all([page.waitForEvent("download"), phone.button("Export Markdown").tap()]);
    expect(download.suggestedFilename()).toBe("Größe-b.md");
    expect(fs.readFileSync(await download.path(), "utf8")).toBe(await world().api.export(chat.id));
    await phone.button("Pin").tap();
    await phone.button("Unpin").waitFor();
  });
  await expectTexts(rows(phone, "Pinned"), [/Größe/]);
  await expectTexts(rows(phone, "Recent"), [/Bystander/]);

  await inMenu(rows(phone, "Pinned"), () => phone.button("Archive").tap());
  await expectTexts(page.getByRole("listitem"), [/Bystander/]);
  await phone.button("Archived").tap();
  await inMenu(rows(phone, "Archived"), () => phone.button("Unarchive").tap());
  await page.getByText("Nothing is archived here").waitFor();
  await page.goBack();
  await expectTexts(rows(phone, "Pinned"), [/Größe/]);
});

test("one whose folder is gone is resumed in another, and one whose file is gone says so", async () => {
  const [gone, other] = [await world().project(), await world().project()];
  const { chat } = await save("claude", gone, { prompt: "Remember the lighthouse", reply: "Noted" });
  const deleted = await save("codex", other, { prompt: "Soon deleted", reply: "Still here" });
  // A session that has had a label stays in the list without its file.
  await world().api.label(deleted.chat.id, { archived: false });
  fs.rmSync(gone, { recursive: true });
  const phone = await phones.paired(world());
  const { page } = phone;
  await page.getByRole("link", { name: "Folder gone" }).tap();
  await expectTexts(phone.replies(), ["Noted"]);
  expect(await phone.button("Changes").count()).toBe(0);
  await phone.button("Resume in…").tap();
  await page.getByRole("textbox", { name: "Folder path" }).fill(other);
  await phone.button("Use this folder").tap();
  await phone.send("say:moved");
  await expectTexts(phone.replies(), ["Noted", "moved"]);
  expect(await chat.session()).toMatchObject({ cwd: other });
  expect(chat.modelSaw("say:moved")?.join()).toContain("Remember the lighthouse");
  await chat.close();

  await phone.openSession(deleted.chat.id);
  await expectTexts(phone.replies(), ["Still here"]);
  fs.rmSync(deleted.path);
  await page.getByText("This conversation is gone").waitFor();
  expect(await phone.composer().isVisible()).toBe(false);
  await phone.button("Back").tap();
  await page.getByRole("link", { name: "File gone" }).waitFor();
});

test("a pinned one that the agent has deleted is still read, and is deleted only from a sheet", async () => {
  const { chat, path } = await save("claude", await world().project(), { prompt: "Keep me", reply: "Kept" });
  await world().api.label(chat.id, { pinned: true });
  fs.rmSync(path);
  const phone = await phones.paired(world());
  await phone.openSession(chat.id);
  await phone.page.getByText("This is CodeTap's copy").waitFor();
  await expectTexts(phone.replies(), ["Kept"]);
  await phone.button("More").tap();
  await phone.button("Delete…").tap();
  await phone.page.getByText("this is the only copy").waitFor();
  await phone.button("Delete for good").tap();
  await phone.page.getByRole("searchbox", { name: "Search sessions" }).waitFor();
  await expect(chat.session()).rejects.toMatchObject({ code: "not_found" });
});

test("indexing shows its progress, and what could not be read is named", async () => {
  const cwd = await world().project("many");
  const phone = await phones.paired(world());
  const { page } = phone;
  // The bar may be up for a few frames only, so the page itself looks out for it.
  const bar = await page.evaluateHandle(() => {
    const seen = new Set<string | null>();
    const look = (): unknown => seen.add(document.querySelector("progress")?.ariaLabel ?? null);
    new MutationObserver(look).observe(document.body, { subtree: true, childList: true, attributes: true });
    return seen;
  });
  // They come all at once, as from a backup.
  const backup = join(world().home, "backup");
  const saved = Array.from({ length: 600 }, () => new Saved(backup, "claude", cwd).add(...numberedTurns(20)));
  const folder = dirname(saved[0]!.path);
  saved[0]!.append([{ type: "from-the-future" }]);
  fs.writeFileSync(join(folder, "00000000-0000-4000-8000-000000000000.jsonl"), "\0\0\0 not json\n");
  fs.mkdirSync(dirname(folder.replace(backup, world().home)), { recursive: true });
  fs.renameSync(folder, folder.replace(backup, world().home));
  await waitFor("them to be listed", () => world().api.session(saved[0]!.id));
  await world().api.history("indexed");

  await page.getByRole("button", { name: "could not be read" }).tap();
  await page.getByRole("dialog").getByText("00000000-0000-4000").waitFor();
  expect(await bar.evaluate((seen) => [...seen])).toContain("Preparing the search");
  expect(await page.getByRole("progressbar").count()).toBe(0);
  await phone.openSession(saved[0]!.id);
  await page.getByText("does not know their type (from-the-future)").waitFor();
});

test("a damaged database is reported above a long list, until that has been read", async () => {
  const damaged = await testWorld({ agents: [] });
  const cwd = await damaged.project();
  for (const turn of numberedTurns(20)) saveConversation(damaged, "claude", cwd, turn);
  await damaged.killDaemon("SIGTERM");
  fs.truncateSync(damaged.paths.database);
  await damaged.startDaemon();
  const phone = await phones.paired(damaged);
  const warning = phone.page.getByRole("alert");
  await rows(phone, "Recent").nth(19).waitFor();
  await expectTexts(warning, [/database was damaged/]);
  expect((await warning.boundingBox())!.y).toBeLessThan(200);
  await phone.button("Got it").tap();
  await expectTexts(warning, []);
});
