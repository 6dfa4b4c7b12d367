import "./link-banner.css";
import { useEffect, useState } from "react";
import type { ReactNode } from "react";
import { isOutdated } from "../device/upgrade.ts";
import { Elapsed } from "../ui/time.tsx";
import { useConnection, useLink, useOffline } from "./hooks.ts";

/** Most lost connections are back sooner than this, and a banner that flashes moves everything under it. */
const GRACE_MS = 700;

export function LinkBanner(): ReactNode {
  const offline = useOffline();
  const outdated = useLink(isOutdated);
  if (offline) return <OfflineBanner />;
  if (!outdated) return null;
  return (
    <div className="link-banner link-banner-update" role="status">
      <p>
        <strong>New version.</strong> Drafts are kept.
      </p>
      <button type="button" className="button quiet" onClick={() => location.reload()}>
        Reload
      </button>
    </div>
  );
}

/** False at first, and true once a lost connection has lasted long enough to be worth a banner. */
export function useGrace(): boolean {
  const [isOver, setOver] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setOver(true), GRACE_MS);
    return () => clearTimeout(timer);
  }, []);
  return isOver;
}

function OfflineBanner(): ReactNode {
  const { link } = useConnection();
  const staleSince = useLink((view) => view.staleSince);
  if (!useGrace()) return null;
  return (
    <div className="link-banner" role="status">
      <p>
        <strong>Offline.</strong>{" "}
        {staleSince === undefined ? (
          "Is CodeTap running on your computer?"
        ) : (
          <span aria-live="off">
            Last updated <Elapsed since={staleSince} /> ago.
          </span>
        )}
      </p>
      <button type="button" className="button quiet" onClick={() => link.wake()}>
        Retry
      </button>
    </div>
  );
}
