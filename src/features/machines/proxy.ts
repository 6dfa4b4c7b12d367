import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http";
import { globalAgent } from "node:https";
import httpProxy from "@fastify/http-proxy";
import Fastify from "fastify";
import type { FastifyReply, RawServerBase } from "fastify";
import { CodeTapError, ERROR_STATUS } from "../../protocol/errors.ts";
import { revoked } from "./problems.ts";
import type { StoredMachine } from "./table.ts";
import { ANY_ORIGIN } from "./way.ts";
import type { Way } from "./way.ts";

export type Forward = (request: IncomingMessage, response: ServerResponse) => void;

/** The types that no browser runs. */
const INERT = /^(application\/(json|x-ndjson)|text\/(plain|markdown)|image\/(png|jpeg|webp|gif))(; ?charset=utf-8)?$/i;
const REPLY_HEADERS = {
  "content-security-policy": "sandbox; default-src 'none'; frame-ancestors 'none'",
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cache-control": "no-store",
};
/** Checks and merges may take long. A dead link is found by its heartbeat, and not by this. */
const SILENCE_MS = 3600_000;

/**
 * Passes calls to one machine. It is a server of its own that listens nowhere, since the daemon's takes no plugin once
 * it runs. Headers are made anew in both directions, so no credential, cookie or redirect crosses.
 */
export async function createProxy(way: Way, { name, token }: StoredMachine): Promise<Forward> {
  const refuse = (
    reply: Pick<FastifyReply<object, RawServerBase>, "raw" | "hijack">,
    { code, message }: CodeTapError,
  ): void => {
    reply.hijack();
    if (reply.raw.headersSent) return void reply.raw.destroy();
    const response = reply.raw as ServerResponse;
    response.writeHead(ERROR_STATUS[code], { ...REPLY_HEADERS, "content-type": "application/json; charset=utf-8" });
    response.end(JSON.stringify({ error: message, code }));
  };
  const offline = (why: string): CodeTapError => new CodeTapError("offline", `${name} cannot be reached. ${why}`);
  const lost = (): CodeTapError => offline("The connection was cut before it answered.");

  const app = Fastify();
  app.setErrorHandler((_error, _request, reply) => refuse(reply, lost()));
  app.removeAllContentTypeParsers();
  await app.register(httpProxy, {
    // Never HTTPS as far as the plugin knows: the way adds that.
    upstream: ANY_ORIGIN,
    http: { agents: { "http:": way.agent, "https:": globalAgent }, requestOptions: { timeout: SILENCE_MS } },
    retryMethods: [],
    disableCache: true,
    replyOptions: {
      rewriteRequestHeaders: (_, headers) => ({
        ...pick(headers, "content-type", "content-length"),
        ...way.headers(token),
      }),
      rewriteHeaders: ({ "content-type": type = "" }) => ({
        ...REPLY_HEADERS,
        "content-type": INERT.test(type) ? type : "application/octet-stream",
      }),
      onResponse(_request, reply, { statusCode, stream }) {
        const isRedirect = statusCode >= 300 && statusCode < 400;
        if (statusCode !== 401 && !isRedirect) return void reply.send(stream);
        stream.destroy();
        // A 401 is about our token there. Passed on, it would sign the phone out here.
        refuse(reply, offline(isRedirect ? "Its address now leads elsewhere." : revoked().message));
      },
      onError: (reply) => refuse(reply, lost()),
    },
  });
  await app.ready();
  return (request, response) => app.routing(request, response);
}

function pick(headers: IncomingHttpHeaders, ...names: string[]): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => names.includes(name)));
}
