import { type ReactNode, use, useState } from "react";
import type { Api } from "../../api/api.ts";
import { useApiQuery } from "../connection/queries.ts";
import { destinationOf } from "../lib/destinations.ts";
import { dataUrl } from "../lib/picture.ts";
import { namedFilePath, previewPath } from "../lib/routes.ts";
import { ReplyScope } from "./markdown.tsx";
import { RouteLink } from "./route-link.tsx";

/** Only web and mail addresses ever become an `href` as they are. */
export function ReplyLink({ href = "", children }: { href?: string | undefined; children?: ReactNode }): ReactNode {
  const sessionId = use(ReplyScope);
  const to = destinationOf(href);
  if (to?.kind === "outside") {
    return (
      <a href={to.url} target="_blank" rel="noreferrer">
        {children}
      </a>
    );
  }
  if (!to || !sessionId) return <span title={href}>{children}</span>;
  const path =
    to.kind === "file" ? namedFilePath(sessionId, to.name, to.line) : previewPath(sessionId, to.port, to.page);
  return <RouteLink to={path}>{children}</RouteLink>;
}

/** Shows only pictures in the project. Fetching an outside address could leak what the agent put in it. */
export function ReplyPicture({
  src = "",
  alt = "",
}: {
  src?: string | undefined;
  alt?: string | undefined;
}): ReactNode {
  const sessionId = use(ReplyScope);
  const to = destinationOf(src);
  const words = `[image${alt ? `: ${alt}` : ""}]`;
  return (
    <ReplyLink href={src}>
      {sessionId && to?.kind === "file" ? (
        <ProjectPicture sessionId={sessionId} name={to.name} alt={alt} words={words} />
      ) : (
        words
      )}
    </ReplyLink>
  );
}

function ProjectPicture({
  sessionId,
  name,
  alt,
  words,
}: Record<"sessionId" | "name" | "alt" | "words", string>): ReactNode {
  const { data: source } = useApiQuery(["picture", sessionId, name], (api) => readPicture(api, sessionId, name), {
    gcTime: 60_000,
    staleTime: 2000,
  });
  const [broken, setBroken] = useState<string>();
  if (!source || source === broken) return words;
  return <img src={source} alt={alt || name} decoding="async" onError={() => setBroken(source)} />;
}

/** Returns a `data:` address. An SVG is safe there, since an `img` runs none of its scripts. */
async function readPicture(api: Api, sessionId: string, name: string): Promise<string> {
  const { entry } = await api.changes.entry(sessionId, await api.changes.find(sessionId, name));
  if (entry.kind === "picture") return dataUrl(entry);
  return entry.kind === "text" && /\.svg$/i.test(name) ? `data:image/svg+xml,${encodeURIComponent(entry.text)}` : "";
}
