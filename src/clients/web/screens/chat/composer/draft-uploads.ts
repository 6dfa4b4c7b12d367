import { useEffect, useMemo } from "react";
import { useConnection, useLink } from "../../../connection/hooks.ts";
import type { LocalUpload } from "../../../connection/uploader.ts";
import { useStore } from "../../../lib/store.ts";

/** A session's attached files, which are uploaded while the user writes. `refusal` says why one of them was refused. */
export function useDraftUploads(sessionId: string): { uploads: LocalUpload[]; refusal: string | undefined } {
  const { uploader } = useConnection();
  const online = useLink((view) => view.status === "online");
  const drafts = useStore(uploader.drafts);
  const progress = useStore(uploader.progress);
  const uploads = useMemo(() => drafts.filter((upload) => upload.sessionId === sessionId), [drafts, sessionId]);

  useEffect(() => {
    for (const upload of uploads) {
      const state = uploader.progress.get()[upload.id]?.state ?? "waiting";
      // A failure shows in its progress.
      if (state === "waiting") uploader.deliver(upload).catch(() => undefined);
    }
  }, [uploader, uploads, online]);

  const refused = uploads.map(({ id }) => progress[id]).find((one) => one?.state === "refused");
  return { uploads, refusal: refused?.reason };
}
