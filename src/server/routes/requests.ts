import { z } from "zod";
import { requestTag } from "../../notify/notices.ts";
import { Answer, OpenRequest } from "../../protocol/request.ts";
import { credentialOf, USER, USER_OR_AGENT } from "../guard.ts";
import { IdParams, OK, Ok, replies } from "../services.ts";
import type { App, Services } from "../services.ts";

export function requestRoutes(app: App, services: Services): void {
  const { core, sessions, access, notifier } = services;

  app.get("/api/requests", {
    config: USER_OR_AGENT,
    schema: { summary: "The inbox, longest wait first", response: replies(z.array(OpenRequest)) },
    handler: (request) =>
      core.inbox.list().filter(({ sessionId }) => access.mayReach(credentialOf(request), sessionId)),
  });

  app.post("/api/requests/:id/answer", {
    config: USER,
    schema: {
      summary: "Answer a request; 409 once it is answered",
      params: IdParams,
      body: Answer,
      response: replies(Ok),
    },
    async handler(request) {
      const { params, body, credential } = request;
      const answer = (): Promise<void> => sessions.answer(params.id, body);
      await (credential?.kind === "device"
        ? notifier.answerOn(credential.deviceId, requestTag(params.id), answer)
        : answer());
      return OK;
    },
  });
}
