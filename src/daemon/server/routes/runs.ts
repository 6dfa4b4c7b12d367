import type { FastifyRequest } from "fastify";
import type { Run } from "../../../features/runs/run.ts";
import { CodeTapError } from "../../../protocol/errors.ts";
import type { RUN_ROUTES } from "../../../protocol/routes/runs.ts";
import { callingSession } from "../caller.ts";
import { OK } from "../handlers.ts";
import type { Handlers } from "../handlers.ts";
import type { Services } from "../services.ts";

export function runHandlers({ runs, history, moves }: Services): Handlers<typeof RUN_ROUTES> {
  const named = (request: FastifyRequest, id: string): Run => {
    const run = runs.find(id, callingSession(request));
    if (!run) throw new CodeTapError("not_found", `There is no run "${id}". It may have ended.`);
    return run;
  };

  return {
    "POST /api/runs": async (request, reply) => {
      const { body } = request;
      // The conversation may be one that a bare agent has only just saved.
      if (body.resume) await history.expect(body.resume);
      if (body.continue) await history.indexing.until("listed");
      if (request.socket.destroyed) return;
      const known = runs.find(body.id, callingSession(request));
      const run = known ?? runs.start(moves.targets.resolve(body), callingSession(request));
      // The events of a live session's turn cannot be told again as they were, so its end must do.
      const seen = body.rejoin && !known && !run.isReplayed ? Infinity : body.rejoin?.seen;
      const { raw } = reply.hijack();
      raw
        .writeHead(200, {
          "content-type": "application/x-ndjson",
          "cache-control": "no-store",
          "x-content-type-options": "nosniff",
        })
        .flushHeaders();
      const leave = run.follow((frame) => raw.write(`${JSON.stringify(frame)}\n`), seen);
      void run.ended.then(() => raw.end());
      raw.on("close", () => {
        leave();
        if (!runs.isReleased) run.cancel("The program that started the turn has gone.");
      });
    },
    "DELETE /api/runs/:id": (request) => {
      named(request, request.params.id).cancel();
      return OK;
    },
    "POST /api/runs/:id/calls/:callId": (request) => {
      named(request, request.params.id).calls.answer(request.params.callId, request.body);
      return OK;
    },
  };
}
