import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { freePort } from "./ports.ts";
import { waitFor } from "./wait.ts";
import type { World } from "./world.ts";

const ELEMENT = "element-6066-11e4-a52e-4f735466cecf";
const [DRIVER, XVFB] = ["WebKitWebDriver", "Xvfb"].map((name) =>
  (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path)),
);

/** Why WebKit cannot be run on this machine, if it cannot. */
export const NO_WEBKIT =
  DRIVER && XVFB
    ? undefined
    : "WebKitWebDriver or Xvfb is missing. They come from Debian's webkit2gtk-driver and xvfb.";

/** Real WebKit at a phone's width, by the WebDriver protocol: Playwright drives only its own build. It ends with its world. */
export class WebKit {
  readonly #session: string;

  private constructor(session: string) {
    this.#session = session;
  }

  static async open({ sandbox }: World): Promise<WebKit> {
    const screen = sandbox.spawn(
      [XVFB ?? "", "-displayfd", "1", "-screen", "0", "800x1000x24"],
      ["ignore", "pipe", "ignore"],
    );
    const [display] = (await once(screen.stdout!, "data")) as [Buffer];
    const port = await freePort();
    const env = { DISPLAY: `:${display.toString().trim()}`, WEBKIT_DISABLE_COMPOSITING_MODE: "1", NO_AT_BRIDGE: "1" };
    sandbox.spawn([DRIVER ?? "", `--port=${port}`], "ignore", { env });
    const driver = `http://127.0.0.1:${port}`;
    await waitFor("WebKit's driver", () => command(`${driver}/status`));
    const { sessionId } = await command<{ sessionId: string }>(`${driver}/session`, { capabilities: {} });
    const webkit = new WebKit(`${driver}/session/${sessionId}`);
    await webkit.#call("/window/rect", { width: 390, height: 844 });
    return webkit;
  }

  async goTo(url: string): Promise<void> {
    await this.#call("/url", { url });
  }

  /** `script` is the body of a function. A promise that it returns is waited for. */
  run<T>(script: string, ...args: unknown[]): Promise<T> {
    return this.#call("/execute/sync", { script, args });
  }

  texts(selector: string): Promise<string[]> {
    return this.run(
      "return [...document.querySelectorAll(arguments[0])].map(({ innerText }) => innerText.trim())",
      selector,
    );
  }

  /** Presses the control of this name, once it is enabled and neither guarded nor covered. */
  async press(name: string): Promise<void> {
    const element = await this.#find("button, a, label", name);
    await this.#call(`/element/${element}/click`, {});
  }

  async type(name: string, text: string): Promise<void> {
    const element = await this.#find("input, textarea", name);
    await this.run("arguments[0].select()", { [ELEMENT]: element });
    await this.#call(`/element/${element}/value`, { text });
  }

  async screenshot(): Promise<Buffer> {
    return Buffer.from(await this.#call<string>("/screenshot"), "base64");
  }

  async #find(selector: string, name: string): Promise<string> {
    const script = `const [selector, name] = arguments;
      return [...document.querySelectorAll(selector)].find((control) => {
        const label = control.ariaLabel ?? control.labels?.[0]?.innerText ?? control.innerText;
        if (!label.split("\\n").some((line) => line.trim() === name) || control.disabled) return false;
        control.scrollIntoView({ block: "nearest" });
        const { x, y, width, height } = control.getBoundingClientRect();
        return control.contains(document.elementFromPoint(x + width / 2, y + height / 2));
      })`;
    const found = await waitFor(`"${name}" in WebKit`, () =>
      this.run<Record<string, string> | null>(script, selector, name),
    );
    return found[ELEMENT] ?? "";
  }

  #call<T>(path: string, body?: object): Promise<T> {
    return command(this.#session + path, body);
  }
}

async function command<T>(url: string, body?: object): Promise<T> {
  const reply = await fetch(url, body && { method: "POST", body: JSON.stringify(body) });
  const { value } = (await reply.json()) as { value: T };
  if (!reply.ok) throw new Error(`WebKit refused ${new URL(url).pathname}: ${JSON.stringify(value)}`);
  return value;
}
