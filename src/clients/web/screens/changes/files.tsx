import { use, useEffect, useMemo, useState } from "react";
import type { ReactNode } from "react";
import type { ProjectEntry } from "../../../../protocol/changes.ts";
import type { Session } from "../../../../protocol/session.ts";
import { formatBytes, revealControls } from "../../../../protocol/text.ts";
import { PRESENT, useApiQuery } from "../../connection/queries.ts";
import { isRefusal } from "../../lib/failures.ts";
import { joinFacts } from "../../lib/format.ts";
import { InSidePane } from "../../lib/layout.ts";
import { splitPath } from "../../lib/paths.ts";
import { dataUrl } from "../../lib/picture.ts";
import { navigate, useQueryString } from "../../lib/router.ts";
import { changesPath, chatPath, filesPath } from "../../lib/routes.ts";
import { Icon } from "../../ui/icon.tsx";
import { Loading, NotLoaded, Placeholder } from "../../ui/placeholder.tsx";
import { RouteLink } from "../../ui/route-link.tsx";
import { BarButton, TopBar } from "../../ui/top-bar.tsx";
import { CommentsBar } from "./comments-bar.tsx";
import { LineView } from "./line-view.tsx";
import type { Picked } from "./line-view.tsx";
import { fileLines } from "./lines.ts";
import { QuoteBar } from "./quote-bar.tsx";

type Place = { session: Session; path: string; line?: number };
type Of<Kind> = Extract<ProjectEntry, { kind: Kind }>;

/** One folder or file of the project. The empty path is its root. */
export function FilesScreen(place: Place): ReactNode {
  const query = new URLSearchParams(useQueryString());
  const [name, line] = [query.get("name"), Number(query.get("line")) || undefined];
  return name ? <Named session={place.session} name={name} line={line} /> : <Found {...place} line={line} />;
}

/** Finds the file that a reply has named, and goes there. */
function Named({ session: { sessionId }, name, line }: { session: Session; name: string; line?: number }): ReactNode {
  const { data: path, error } = useApiQuery(
    ["named-file", sessionId, name],
    (api) => api.changes.find(sessionId, name),
    PRESENT,
  );
  useEffect(() => {
    if (path !== undefined) navigate(filesPath(sessionId, path) + (line ? `?line=${line}` : ""), { replace: true });
  }, [sessionId, path, line]);
  const browse = (
    <RouteLink className="button" to={filesPath(sessionId)} replace>
      Browse the files
    </RouteLink>
  );
  return (
    <>
      <TopBar title={revealControls(name)} parent={chatPath(sessionId)} />
      {error ? (
        <Placeholder title="This did not open" action={browse}>
          {error.message}
        </Placeholder>
      ) : (
        <Loading label="Opening…" />
      )}
    </>
  );
}

function Found({ session, path, line }: Place): ReactNode {
  const { sessionId, project } = session;
  const { data, error, refetch } = useApiQuery(
    ["files", sessionId, "entry", path],
    (api) => api.changes.entry(sessionId, path),
    { refetchOnWindowFocus: true },
  );
  const isAside = use(InSidePane);
  const { folder, name } = splitPath(path);
  const size = data && "size" in data.entry && formatBytes(data.entry.size);

  return (
    <>
      <TopBar
        title={revealControls(name) || "Files"}
        subtitle={joinFacts(revealControls(folder) || project.name, size)}
        parent={path ? filesPath(sessionId, folder) : changesPath(sessionId)}
        isNested={path !== ""}
      >
        {!isAside && <BarButton icon="chat" label="Chat" onClick={() => navigate(chatPath(sessionId))} />}
      </TopBar>
      {data && !isRefusal(error) ? (
        <Entry session={session} path={path} line={line} {...data} />
      ) : (
        <NotLoaded loading="Opening…" failed="This did not open" error={error} retry={refetch} />
      )}
    </>
  );
}

function Entry({ entry, root, ...place }: Place & { entry: ProjectEntry; root: string }): ReactNode {
  switch (entry.kind) {
    case "folder":
      if (entry.total === 0) return <Placeholder title="This folder is empty" />;
      return <Folder {...place} folder={entry} />;
    case "text":
      if (entry.text === "") return <Placeholder title="This file is empty" />;
      return <Text {...place} root={root} file={entry} />;
    case "picture":
      return (
        <div className="scroller file-picture">
          <img src={dataUrl(entry)} alt={place.path} />
        </div>
      );
    case "binary":
      return (
        <Placeholder title="This file is not text">Open it on your computer, or ask the agent about it.</Placeholder>
      );
  }
}

function Folder({ session, path, folder: { entries, total } }: Place & { folder: Of<"folder"> }): ReactNode {
  return (
    <div className="scroller changes">
      <ul className="rows file-list">
        {entries.map(({ name, isFolder }) => (
          <li key={name}>
            <RouteLink className="row" to={filesPath(session.sessionId, path ? `${path}/${name}` : name)}>
              <Icon name={isFolder ? "folder" : "file"} />
              <span className="clip">{revealControls(name)}</span>
            </RouteLink>
          </li>
        ))}
      </ul>
      {total > entries.length && (
        <p className="change-note">
          These are the first {entries.length} of {total}.
        </p>
      )}
    </div>
  );
}

function Text({
  session,
  path,
  line,
  root,
  file: { text, truncated },
}: Place & { root: string; file: Of<"text"> }): ReactNode {
  const lines = useMemo(() => fileLines(text), [text]);
  const [picked, setPicked] = useState<Picked>();
  return (
    <>
      <div className="scroller file-text">
        {truncated && <p className="change-note">This file is too large to show whole. This is its start.</p>}
        <LineView
          sessionId={session.sessionId}
          path={path}
          lines={lines}
          shownLine={line}
          picked={picked}
          onPick={setPicked}
        />
      </div>
      <CommentsBar sessionId={session.sessionId} />
      {picked && <QuoteBar session={session} root={root} picked={picked} onDone={() => setPicked(undefined)} />}
    </>
  );
}
