import type { ReviewBody } from "../../protocol/review.ts";
import type { Call } from "./call.ts";

/** Second opinions from another agent. A review goes by the id of its reviewer's session. */
export const reviewsApi = (call: Call) => ({
  start: (sessionId: string, body: ReviewBody = {}) =>
    call("POST /api/sessions/:id/reviews", { params: { id: sessionId }, body }),
  /** The reviews of a session's work, oldest first. */
  of: (sessionId: string) => call("GET /api/sessions/:id/reviews", { params: { id: sessionId } }),
  get: (id: string) => call("GET /api/reviews/:id", { params: { id } }),
  sendBack: (id: string) => call("POST /api/reviews/:id/send", { params: { id } }),
});
