import type { Review } from "../../../protocol/review.ts";
import { useApiQuery } from "../connection/queries.ts";

const NONE: Review[] = [];

/** The reviews of a session's work, kept current. */
export function useReviews(sessionId: string): Review[] {
  return useApiQuery(["reviews", sessionId], (api) => api.reviews.of(sessionId)).data ?? NONE;
}
