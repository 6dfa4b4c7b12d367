import "./advice.css";
import { useEffect, useState } from "react";
import type { ReactNode } from "react";
import { messageOf } from "../../../protocol/errors.ts";
import { useConnection } from "../connection/hooks.ts";
import { useDaemon } from "../connection/queries.ts";
import { storageSlot } from "../lib/storage.ts";
import { useStored } from "../lib/stored.ts";
import { RouteLink } from "../ui/route-link.tsx";
import { showToast } from "../ui/toast.tsx";
import { INSECURE_COST, otherAddress, pairAtOtherAddress } from "./address.ts";

const knownAddress = storageSlot("address");

/** Says once that the address has changed, that it is not encrypted, or that notifications are off. */
export function Advice(): ReactNode {
  const { api } = useConnection();
  const daemon = useDaemon();
  const [known, setKnown] = useState(knownAddress.read());
  const other = otherAddress(daemon);
  // A device that was just paired is told of the other address only if that one is encrypted and this one is not.
  const isNews = known === null ? !isSecureContext && other?.startsWith("https:") : known !== daemon?.url;
  const moved = isNews ? other : undefined;
  const settled = moved ? undefined : daemon?.url;

  useEffect(() => (settled === undefined ? undefined : setKnown(settled)), [settled]);
  useEffect(() => knownAddress.write(known), [known]);

  if (moved) {
    const pair = (): void => void pairAtOtherAddress(api).catch((error: unknown) => showToast(messageOf(error)));
    return (
      <aside className="advice" aria-label="New address">
        <p className="verbatim">
          <strong>CodeTap has a new address:</strong> {moved}
        </p>
        <button type="button" className="button quiet" onClick={() => setKnown(daemon?.url ?? null)}>
          Not now
        </button>
        <button type="button" className="button quiet" onClick={pair}>
          Pair there
        </button>
      </aside>
    );
  }
  return <Hint />;
}

function Hint(): ReactNode {
  // An address has only one of the two hints, so one flag is enough.
  const [read, setRead] = useStored("hint");
  const mayAsk = "PushManager" in window && "Notification" in window && Notification.permission === "default";
  if (read || (isSecureContext && !(location.protocol === "https:" && mayAsk))) return null;
  const [title, text, action] = isSecureContext
    ? ["Notifications are off.", "Hear when an agent needs you.", "Set them up"]
    : ["This connection is not encrypted.", INSECURE_COST, "How to fix it"];
  return (
    <aside className={isSecureContext ? "advice" : "advice advice-warning"} aria-label={title}>
      <p>
        <strong>{title}</strong> {text}
      </p>
      <RouteLink className="button quiet" to="/settings">
        {action}
      </RouteLink>
      <button type="button" className="button quiet" onClick={() => setRead("read")}>
        Dismiss
      </button>
    </aside>
  );
}
