import { expect, test } from "vitest";
import { choosePort } from "../../../src/platform/tailscale/settings.ts";
import type { ServeConfig } from "../../../src/platform/tailscale/settings.ts";

const TARGET = "http://127.0.0.1:3456";
const serving = (port: number, proxy: string, path = "/"): NonNullable<ServeConfig> => ({
  TCP: { [port]: { HTTPS: true } },
  Web: { [`desk:${port}`]: { Handlers: { [path]: { Proxy: proxy } } } },
});

test.each<[string, ServeConfig, number, boolean]>([
  ["no config", null, 443, false],
  ["ours, set by hand", serving(9000, "http://localhost:3456/"), 9000, true],
  ["another app", serving(443, "http://127.0.0.1:3000"), 8443, false],
  ["another app under a path, which would share our storage", serving(443, "http://127.0.0.1:1", "/a"), 8443, false],
  ["a TCP forward", { TCP: { 443: {} } }, 8443, false],
  ["one in the foreground", { Foreground: { id: serving(443, TARGET) } }, 8443, false],
  ["ours, but open to the internet", { ...serving(443, TARGET), AllowFunnel: { "desk:443": true } }, 8443, false],
  ["a Funnel with nothing behind it", { AllowFunnel: { "desk:443": true } }, 8443, false],
])("the port to serve on, beside %s", (_, config, port, isServed) => {
  expect(choosePort(config, "desk", TARGET)).toEqual({ port, isServed });
});

test("with every port taken it replaces none", () => {
  const config = { TCP: { 443: {}, 8443: {}, 10000: {}, 10443: {} } };
  expect(() => choosePort(config, "desk", TARGET)).toThrow("with a free port");
});
