import { join } from "node:path";
import { expect, test } from "vitest";
import { INSECURE_HOST } from "../../support/browser.ts";
import { Chat } from "../../support/chat.ts";
import { printed } from "../../support/commands.ts";
import { sharedPhones } from "../../support/phones.ts";
import { serve, VITE } from "../../support/previews.ts";
import { stop } from "../../support/stops.ts";
import { testWorld } from "../../support/test-world.ts";

const PAGE = `<!doctype html><html lang="en"><title>Shop</title><meta name="viewport" content="width=device-width">
<main><h1></h1></main><script type="module" src="/src/main.js"></script></html>`;
const main = (words: string): string => `import note from "/src/note.txt?raw";
document.querySelector("h1").textContent = "${words} " + note;
import.meta.hot.accept();`;

const phones = sharedPhones();

test("a Vite app that an agent has started opens over HTTPS, reloads hot, and can reach nothing of CodeTap's", async () => {
  const world = await testWorld({
    agents: ["claude"],
    livedIn: true,
    env: { IS_SANDBOX: "1" },
    config: { allowedHosts: [INSECURE_HOST] },
  });
  await printed(world, ["cert"]);
  const chat = await Chat.start(world, "claude", { permissionMode: "yolo" });
  const write = (path: string, text: string): void => world.sandbox.writeFile(join(chat.cwd, path), text);
  write("index.html", PAGE);
  write("src/main.js", main("First"));
  write("src/note.txt", "shop");
  const port = await serve(chat, `${VITE} --strictPort --port`);
  await chat.say(`It runs at http://localhost:${port}/?from=reply`);

  const origin = world.url.replace("http://127.0.0.1", `https://${INSECURE_HOST}`);
  const phone = await phones.blank(origin, { ignoreHTTPSErrors: true });
  const { page } = phone;
  await phone.pair(`${origin}/pair#${(await world.api.createPairing()).code}`);
  await phone.openSession(chat.id);
  await stop(phone, "chat with a server", page.getByRole("link", { name: `Open port ${port}` }));
  await phone
    .replies()
    .getByRole("link", { name: `localhost:${port}` })
    .tap();
  const heading = page.frameLocator("iframe").getByRole("heading");
  await stop(phone, "preview", heading.getByText("First shop"));
  const frame = page.mainFrame().childFrames()[0]!;
  expect(frame.url()).toMatch(new RegExp(`^https://${INSECURE_HOST}:(?!${new URL(origin).port})\\d+/\\?from=reply$`));

  await frame.evaluate(() => (document.body.dataset.kept = "yes"));
  write("src/main.js", main("Second"));
  await heading.getByText("Second shop").waitFor();
  expect(await frame.evaluate(() => document.body.dataset.kept)).toBe("yes");

  const token = await page.evaluate(() => localStorage.getItem("codetap.token"));
  expect(token).toBeTruthy();
  const reached = await frame.evaluate(async (app) => {
    const attempt = (work: () => unknown): Promise<unknown> =>
      Promise.resolve()
        .then(work)
        .catch(() => "refused");
    return {
      storage: Object.keys(localStorage),
      cookie: document.cookie,
      parent: await attempt(() => parent.localStorage.length),
      api: await attempt(async () => (await fetch(`${app}/api/requests`, { credentials: "include" })).status),
      ownApi: (await (await fetch("/api/requests")).text()).includes("<title>Shop</title>"),
    };
  }, origin);
  expect(reached).toEqual({ storage: [], cookie: "", parent: "refused", api: "refused", ownApi: true });

  const [tab] = await Promise.all([page.context().waitForEvent("page"), phone.button("New tab").tap()]);
  await tab.getByText("Second shop").waitFor();
  expect(await tab.evaluate(() => window.opener as unknown)).toBeNull();

  const stranger = await phones.blank(new URL(frame.url()).origin, { ignoreHTTPSErrors: true });
  expect((await stranger.page.goto(frame.url()))?.status()).toBe(401);
  expect((await stranger.page.goto(new URL("/src/main.js", frame.url()).href))?.status()).toBe(401);

  await phone.openSession(chat.id);
  await phone.button(`Stop port ${port}`).tap();
  await page.getByRole("list", { name: "Servers" }).waitFor({ state: "detached" });
  await phone
    .replies()
    .getByRole("link", { name: `localhost:${port}` })
    .tap();
  await stop(phone, "preview with no server", phone.button(`Open port ${port} anyway`));
});
