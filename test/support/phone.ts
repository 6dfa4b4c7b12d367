import type { Browser, BrowserContextOptions, Locator, Page } from "playwright-core";
import { expect } from "vitest";

const PATIENCE_MS = 45_000;
export const IPHONE =
  "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 Mobile/15E148 Safari/604.1";

export type PhoneOptions = Pick<
  BrowserContextOptions,
  | "colorScheme"
  | "viewport"
  | "hasTouch"
  | "isMobile"
  | "ignoreHTTPSErrors"
  | "deviceScaleFactor"
  | "reducedMotion"
  | "userAgent"
>;

/** Waits until there is one match for each of these texts, in this order, and no other. */
export async function expectTexts(locator: Locator, texts: (string | RegExp)[]): Promise<void> {
  const wanted = texts.map((text) => (typeof text === "string" ? text : expect.stringMatching(text)));
  await expect.poll(() => locator.allInnerTexts(), { timeout: PATIENCE_MS }).toEqual(wanted);
}

/** The app on one phone, driven by the roles and names a user sees. */
export class Phone {
  readonly page: Page;
  /** Page errors, content policy violations and requests to other hosts. */
  readonly problems: string[] = [];
  readonly #origin: string;

  private constructor(page: Page, origin: string) {
    this.page = page;
    this.#origin = origin;
    page.on("pageerror", (error) => this.problems.push(`page error: ${error.message}`));
    page.on("console", (message) => {
      if (message.text().includes("Content Security Policy")) this.problems.push(`policy: ${message.text()}`);
    });
    page.on("request", (request) => {
      const url = new URL(request.url());
      // A preview has a frame and an origin of its own.
      if (request.frame() !== page.mainFrame()) return;
      if (url.protocol.startsWith("http") && url.origin !== origin) this.problems.push(`other host: ${url.href}`);
    });
  }

  /** A new phone that has opened no page yet. */
  static async create(browser: Browser, origin: string, options: PhoneOptions = {}): Promise<Phone> {
    const viewport = { width: 390, height: 844 };
    // With no graphics card, a turning spinner takes most of a core.
    const reducedMotion = "reduce";
    const context = await browser.newContext({ viewport, reducedMotion, hasTouch: true, isMobile: true, ...options });
    context.setDefaultTimeout(PATIENCE_MS);
    return new Phone(await context.newPage(), origin);
  }

  /** Follows a pairing link, and waits for Home. */
  async pair(url: string): Promise<void> {
    await this.page.goto(url);
    await this.home();
  }

  async home(): Promise<void> {
    await this.#newSessionLink().waitFor();
  }

  /** Ends in the new session's chat, and returns its id. `agent` is the adapter's display name. */
  async startSession({ folder, agent, prompt }: { folder: string; agent: string; prompt?: string }): Promise<string> {
    const { page } = this;
    if (!(await this.#newSessionLink().isVisible())) await page.goto(this.#origin);
    await this.#newSessionLink().tap();
    await this.button("Browse folders").tap();
    await page.getByRole("textbox", { name: "Folder path" }).fill(folder);
    await this.button("Use this folder").tap();
    await page.getByRole("dialog").waitFor({ state: "hidden" });
    await page.getByRole("group", { name: "Agent" }).getByRole("radio", { name: agent }).check();
    await page.getByRole("textbox", { name: "Prompt" }).fill(prompt ?? "");
    await this.button("Start").tap();
    await page.waitForURL(/\/s\/[^/]+$/);
    return decodeURIComponent(new URL(page.url()).pathname.slice("/s/".length));
  }

  /** In New: opens the menu of a chip, and picks from it. */
  async choose(chip: string, option: string): Promise<void> {
    await this.page.getByRole("button", { name: new RegExp(`^${chip}(:|$)`) }).click();
    await this.page.getByRole("menuitemradio", { name: new RegExp(`^${option}`) }).click();
    await this.page.getByRole("menu").waitFor({ state: "hidden" });
  }

  /** Opens the sheet that asks for a review of the last reply. */
  async reviewReply(): Promise<void> {
    await this.page.locator(".closing-line").last().click();
    await this.page.getByRole("button", { name: /^Review…/ }).click();
  }

  async openSession(sessionId: string): Promise<void> {
    await this.page.goto(`${this.#origin}/s/${encodeURIComponent(sessionId)}`);
    await this.composer().waitFor();
    await this.page.getByText("Loading the conversation").waitFor({ state: "detached" });
  }

  async send(text: string): Promise<void> {
    await this.composer().fill(text);
    await this.button("Send").tap();
  }

  composer(): Locator {
    return this.page.getByRole("textbox", { name: "Message", exact: true });
  }

  button(name: string, within: Locator | Page = this.page): Locator {
    return within.getByRole("button", { name, exact: true });
  }

  /** Says that the link is down, or that the page is out of date. */
  banner(text: string): Locator {
    return this.page.getByRole("status").filter({ hasText: text });
  }

  replies(): Locator {
    return this.#articles("Reply");
  }

  /** What the user said and the agent received. */
  prompts(): Locator {
    return this.#articles("Prompt");
  }

  /** Messages that have not arrived, with their state and buttons. */
  pending(): Locator {
    return this.#articles("Pending message");
  }

  tools(): Locator {
    return this.#articles("Tool call");
  }

  /** In a chat, the request above the composer. On Home, all of them. */
  request(): Locator {
    return this.page.getByRole("region", { name: /^Request: / });
  }

  /** Taps the option with exactly this label on the first request. */
  async answer(label: string): Promise<void> {
    await this.button(label, this.request().first()).tap();
  }

  /** Interrupts the running turn. */
  async stop(): Promise<void> {
    await this.button("Stop").tap();
  }

  /** Stops the page's scripts and timers until the returned function is called. */
  async freeze(): Promise<() => Promise<unknown>> {
    const devtools = await this.page.context().newCDPSession(this.page);
    // The debugger says when the page has stopped, which the browser's own freezing does not.
    const paused = new Promise((resolve) => devtools.once("Debugger.paused", resolve));
    await devtools.send("Debugger.enable");
    await devtools.send("Runtime.evaluate", { expression: "setTimeout(() => { debugger; })" });
    await paused;
    return () => devtools.send("Debugger.disable");
  }

  /** Puts the app in the background, or brings it back. A browser under test never hides a page by itself. */
  async setHidden(hidden: boolean): Promise<void> {
    await this.page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      Object.defineProperty(document, "visibilityState", { value: value ? "hidden" : "visible", configurable: true });
      document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));
    }, hidden);
  }

  async openSettings(): Promise<void> {
    await this.page.goto(`${this.#origin}/settings`);
    await this.button("Pair a device").waitFor();
  }

  /** Closes the phone's browser, not the session. */
  async close(): Promise<void> {
    await this.page.context().close();
  }

  #articles(name: string): Locator {
    return this.page.getByRole("article", { name, exact: true });
  }

  #newSessionLink(): Locator {
    return this.page.getByRole("link", { name: "New session", exact: true });
  }
}
