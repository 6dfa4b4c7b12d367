import { z } from "zod";
import { Review, ReviewBody, StartedReview } from "../review.ts";
import { USER, USER_OR_AGENT } from "./route.ts";
import type { Table } from "./route.ts";

export const REVIEW_ROUTES = {
  "POST /api/sessions/:id/reviews": {
    summary: "Have another agent review a reply or the diff, in a read-only session",
    takes: USER_OR_AGENT,
    body: ReviewBody,
    reply: StartedReview,
  },
  "GET /api/sessions/:id/reviews": {
    summary: "The reviews of a session's work",
    takes: USER_OR_AGENT,
    reply: z.array(Review),
  },
  "GET /api/reviews/:id": { summary: "One review, by the reviewer's session", takes: USER_OR_AGENT, reply: Review },
  "POST /api/reviews/:id/send": { summary: "Send the findings to the reviewed session", takes: USER, reply: Review },
} satisfies Table;
