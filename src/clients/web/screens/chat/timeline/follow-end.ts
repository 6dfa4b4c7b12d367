import { useEffect, useLayoutEffect, useMemo, useState } from "react";
import { useConnection } from "../../../connection/hooks.ts";
import { navigate, useQueryString } from "../../../lib/router.ts";
import { parseHit } from "../../../lib/routes.ts";
import type { HitAddress } from "../../../lib/routes.ts";
import { useStore } from "../../../lib/store.ts";
import { showToast } from "../../../ui/toast.tsx";
import { Follower } from "./follower.ts";
import { Reading } from "./reading.ts";

export interface FollowEnd {
  readonly reading: Reading;
  readonly follower: Follower;
  readonly hit: HitAddress | undefined;
  readonly jumpToEnd: () => void;
  readonly farFromEnd: boolean;
}

/** Where the reader is in a watched session: at its end, or at the hit that the address names. */
export function useFollowEnd(sessionId: string): FollowEnd {
  const { api, link } = useConnection();
  const [follower] = useState(() => new Follower());
  const [reading] = useState(
    () =>
      new Reading(async (query) => {
        const page = await api.items(sessionId, query);
        // Add an older page at the start of a frame, so that it is measured before the reader can scroll again.
        if (query.before) await new Promise(requestAnimationFrame);
        return page;
      }),
  );
  const query = useQueryString();
  const hit = useMemo(() => parseHit(query), [query]);

  useLayoutEffect(() => {
    if (hit)
      reading.open(hit.place).catch(() => showToast("That match did not load. This is the end of the conversation."));
  }, [reading, hit]);

  useEffect(() => {
    // A timeline that was saved for offline use may lack its start, so it is replaced and never extended.
    let leftOver = link.view.timelines[sessionId];
    let heard = false;
    function follow(): void {
      const newest = link.view.timelines[sessionId];
      if (newest) reading.follow(newest, follower.following || !heard);
      if (link.view.status !== "online") leftOver = newest;
      heard ||= newest !== leftOver;
    }
    follow();
    return link.subscribe(follow);
  }, [link, sessionId, reading, follower]);

  function jumpToEnd(): void {
    if (hit) navigate(location.pathname, { replace: true });
    reading.showNewest();
    follower.toEnd();
  }

  return { reading, follower, hit, jumpToEnd, farFromEnd: useStore(follower.farFromEnd) };
}
