import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { join } from "node:path";
import type { FastifyInstance } from "fastify";
import { createApp } from "../../src/daemon/server/app.ts";
import type { Services } from "../../src/daemon/server/services.ts";
import { REPOSITORY } from "./programs.ts";

/** `name` is the method and the pattern. */
export type Route = { name: string; takes: "anyone" | readonly string[] };

/** Every route as Fastify registers it, also those that the OpenAPI document hides. No handler runs. */
export async function routeTable(): Promise<Route[]> {
  const routes: Route[] = [];
  const listen = (message: unknown): void => {
    (message as { fastify: FastifyInstance }).fastify.addHook("onRoute", ({ method, url, config }) => {
      for (const one of [method].flat()) routes.push({ name: `${one} ${url}`, takes: config?.takes ?? "anyone" });
    });
  };
  const webRoot = join(REPOSITORY, "dist", "web");
  const services: Services = new Proxy({} as Services, { get: (_, key) => (key === "webRoot" ? webRoot : services) });
  subscribe("fastify.initialization", listen);
  const app = await createApp(services).finally(() => unsubscribe("fastify.initialization", listen));
  await app.close();
  return routes;
}
