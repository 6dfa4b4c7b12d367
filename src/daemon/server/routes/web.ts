import { join } from "node:path";
import fastifyStatic from "@fastify/static";
import { listFolder } from "../../../platform/files.ts";
import { CodeTapError } from "../../../protocol/errors.ts";
import { ANYONE } from "../../../protocol/routes/route.ts";
import type { App, Services } from "../services.ts";

const SCREENS = [
  "/",
  "/pair",
  "/new",
  "/settings",
  "/usage",
  "/s/*",
  "/specs",
  "/specs/*",
  "/tasks",
  "/tasks/*",
  "/m/*",
];
const ROUTE = { config: { takes: ANYONE }, schema: { hide: true } } as const;

/** The app's own files. They hold no data, so they need no credential. */
export async function webRoutes(app: App, { webRoot, addresses }: Services): Promise<void> {
  await app.register(fastifyStatic, { root: webRoot, serve: false, preCompressed: true, cacheControl: false });

  for (const screen of SCREENS)
    app.get(screen, ROUTE, (_, reply) => reply.header("cache-control", "no-cache").sendFile("index.html"));
  for (const file of listFolder(webRoot).filter((name) => name.includes(".") && !/\.(gz|br)$/.test(name))) {
    app.get(`/${file}`, ROUTE, (_, reply) => reply.header("cache-control", "no-cache").sendFile(file));
  }
  // A phone must trust it before it can pair over HTTPS. Like any certificate it is public.
  app.get("/ca.crt", ROUTE, (_, reply) => {
    const authority = addresses.certificate?.authority;
    if (!authority) throw new CodeTapError("not_found", "There is no local certificate. `codetap cert` makes one.");
    return reply.type("application/x-x509-ca-cert").send(authority.raw);
  });
  // Their names hold a hash of their content.
  app.get<{ Params: { file: string } }>("/assets/:file", ROUTE, ({ params }, reply) => {
    return reply.header("cache-control", "max-age=31536000, immutable").sendFile(params.file, join(webRoot, "assets"));
  });
}
