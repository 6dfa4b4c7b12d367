import { useState } from "react";
import type { ReactNode } from "react";
import type { Item } from "../../../../../protocol/item.ts";
import { useApiQuery } from "../../../connection/queries.ts";
import { dataUrl } from "../../../lib/picture.ts";
import { Sheet } from "../../../ui/sheet.tsx";
import { useTimelineScope } from "./context.ts";

/** A picture never changes, and is too large to keep for long. */
const OPTIONS = { staleTime: "static", gcTime: 60_000 } as const;

export function Pictures({ item: { images = 0, place } }: { item: Item }): ReactNode {
  if (images === 0 || !place) return null;
  return (
    <div className="pictures">
      {Array.from({ length: images }, (_, index) => (
        <Picture key={index} place={place} index={index} name={images > 1 ? `Picture ${index + 1}` : "Picture"} />
      ))}
    </div>
  );
}

function Picture({ place, index, name }: { place: string; index: number; name: string }): ReactNode {
  const { sessionId } = useTimelineScope();
  const [enlarged, setEnlarged] = useState(false);
  const [unreadable, setUnreadable] = useState(false);
  const {
    data: source,
    error,
    refetch,
  } = useApiQuery(
    ["picture", sessionId, place, index],
    (api) => api.image(sessionId, place, index).then(dataUrl),
    OPTIONS,
  );

  if (!source || unreadable) {
    return (
      <button type="button" className="picture" disabled={!error} title={error?.message} onClick={() => void refetch()}>
        {unreadable ? `${name} cannot be shown` : error ? `${name} did not load. Try again` : `${name}…`}
      </button>
    );
  }
  return (
    <>
      <button type="button" className="picture" aria-expanded={enlarged} onClick={() => setEnlarged(true)}>
        <img src={source} alt={name} decoding="async" onError={() => setUnreadable(true)} />
      </button>
      {enlarged && (
        <Sheet title={name} onClose={() => setEnlarged(false)}>
          <img className="picture-whole" src={source} alt={`${name}, enlarged`} />
        </Sheet>
      )}
    </>
  );
}
