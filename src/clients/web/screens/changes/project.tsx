import "./changes.css";
import type { ReactNode } from "react";
import { useSession } from "../../connection/queries.ts";
import { chatPath } from "../../lib/routes.ts";
import { NotLoaded } from "../../ui/placeholder.tsx";
import { TopBar } from "../../ui/top-bar.tsx";
import { ChangesScreen } from "./changes.tsx";
import { FilesScreen } from "./files.tsx";

/** A session's changes, or with `path`, its files. They load together. */
export function Project({ sessionId, path }: { sessionId: string; path?: string }): ReactNode {
  const { data: session, error, refetch } = useSession(sessionId);
  if (session && path === undefined) return <ChangesScreen session={session} />;
  if (session && path !== undefined) return <FilesScreen key={path} session={session} path={path} />;
  return (
    <>
      <TopBar title={path === undefined ? "Changes" : "Files"} parent={chatPath(sessionId)} />
      <NotLoaded loading="Opening the session…" failed="This session did not open" error={error} retry={refetch} />
    </>
  );
}
