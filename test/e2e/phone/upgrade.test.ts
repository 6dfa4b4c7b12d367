// A page that stays open while CodeTap is upgraded under it.
import { execFile } from "node:child_process";
import { cpSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { Chat } from "../../support/chat.ts";
import { expectTexts, type Phone } from "../../support/phone.ts";
import { sharedPhones } from "../../support/phones.ts";
import { REPOSITORY } from "../../support/programs.ts";
import { testWorld } from "../../support/test-world.ts";

const BUILD_OLDER = `
  import { buildServer } from "./scripts/build/server.mjs";
  import { buildWeb } from "./scripts/build/web.mjs";
  await buildServer(process.argv[1], "older");
  await buildWeb(process.argv[1] + "/web", "older");
`;

const phones = sharedPhones();

test("stale-page: an old page offers a reload to meet a newer daemon, works until then, and loses no draft", async () => {
  const dist = await olderInstall();
  const world = await testWorld({ agents: ["claude"], bin: join(dist, "codetap.js") });
  const chat = await Chat.start(world, "claude");
  const phone = await phones.inChat(chat);
  await phone.composer().fill("say:a draft");
  expect(await phone.banner("New version").count()).toBe(0);
  await phone.page.evaluate(() => navigator.serviceWorker.ready.then(() => undefined));
  await phone.openSession(chat.id);
  const closed = await phones.paired(world);
  await closed.page.evaluate(() => navigator.serviceWorker.ready.then(() => undefined));
  await closed.page.goto("about:blank");

  // A call that reaches the old service worker while it is being replaced would keep the new one waiting.
  const replaced = phone.page.evaluate(async () => {
    const old = navigator.serviceWorker.controller;
    while (navigator.serviceWorker.controller === old) {
      await fetch("/api/none").catch(() => new Promise((resolve) => setTimeout(resolve, 50)));
    }
  });
  await world.killDaemon("SIGTERM");
  rmSync(dist, { recursive: true });
  cpSync(join(REPOSITORY, "dist"), dist, { recursive: true });
  await world.startDaemon();
  await replaced;
  // A part of the old build that the page has not loaded yet, and that the daemon no longer has.
  await phone.button("Changes").tap();
  await phone.button("Files").waitFor();
  await phone.button("Back").tap();
  await Promise.all([phone.page.waitForEvent("load"), phone.button("Reload", phone.banner("New version")).tap()]);

  await phone.button("Send").tap();
  await expectTexts(phone.replies(), ["a draft"]);
  expect(await phone.banner("New version").count()).toBe(0);

  const entry = ({ page }: Phone): Promise<string | null> => page.locator("script[type=module]").getAttribute("src");
  const newEntry = await entry(phone);

  // An app that was closed opens its stored page without waiting for the daemon, but only once.
  await closed.page.goto(world.url);
  await closed.banner("New version").waitFor();
  expect(await entry(closed)).not.toBe(newEntry);
  const reopen = (): Promise<string | null> => closed.page.goto(`${world.url}/settings`).then(() => entry(closed));
  await expect.poll(reopen, { timeout: 45_000 }).toBe(newEntry);

  // The offline shell is the new build's too.
  await world.killDaemon("SIGTERM");
  await phone.page.reload();
  await phone.banner("Offline").waitFor();
  expect(await entry(phone)).toBe(newEntry);
});

/** The same sources under another build id. Gives its `dist`. */
async function olderInstall(): Promise<string> {
  const root = mkdtempSync(join(tmpdir(), "ct-older-"));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  for (const name of ["package.json", "node_modules"]) symlinkSync(join(REPOSITORY, name), join(root, name));
  const dist = join(root, "dist");
  await promisify(execFile)(process.execPath, ["--input-type=module", "-e", BUILD_OLDER, dist], { cwd: REPOSITORY });
  return dist;
}
