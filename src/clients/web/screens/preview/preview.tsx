import { type ReactNode, useEffect, useState } from "react";
import { CodeTapError, messageOf } from "../../../../protocol/errors.ts";
import { useConnection, useLink } from "../../connection/hooks.ts";
import { navigate, useQueryString } from "../../lib/router.ts";
import { chatPath, previewPath } from "../../lib/routes.ts";
import { Form, LITERAL_INPUT } from "../../ui/form.tsx";
import { NotLoaded, Placeholder } from "../../ui/placeholder.tsx";
import { showToast } from "../../ui/toast.tsx";
import { BarButton, TopBar } from "../../ui/top-bar.tsx";
import { DevServerCard } from "./dev-server.tsx";
import { ServerBar } from "./server-bar.tsx";
import { useServers } from "./servers.ts";
import "./preview.css";

/** A preview has its own origin, so `allow-same-origin` is safe. It may not navigate the app's window. */
const SANDBOX = "allow-scripts allow-same-origin allow-forms allow-popups allow-modals allow-downloads";

/** What one of a session's servers shows. The port and the page are in the address. */
export function Preview({ sessionId }: { sessionId: string }): ReactNode {
  const query = new URLSearchParams(useQueryString());
  const { data: servers } = useServers(sessionId);
  // A port counts as the user's choice only if it was typed or confirmed here, and not if it came from a link.
  const [named, setNamed] = useState<number>();
  const port = Number(query.get("port")) || undefined;
  const only = port === undefined && servers?.length === 1 ? servers[0]?.port : undefined;
  useEffect(() => {
    if (only) navigate(previewPath(sessionId, only), { replace: true });
  }, [sessionId, only]);

  function name(wanted: number): void {
    setNamed(wanted);
    if (wanted !== port) navigate(previewPath(sessionId, wanted));
  }

  if (port) {
    const page = query.get("page") ?? "/";
    return (
      <Page
        key={`${port} ${page}`}
        sessionId={sessionId}
        port={port}
        page={page}
        isNamed={named === port}
        isListed={servers?.some((one) => one.port === port) ?? false}
        onName={name}
      />
    );
  }
  return (
    <>
      <TopBar title="Preview" parent={chatPath(sessionId)} />
      <Choice sessionId={sessionId} hasServers={Boolean(servers?.length)} onName={name} />
    </>
  );
}

function Choice(props: { sessionId: string; hasServers: boolean; onName: (port: number) => void }): ReactNode {
  const { sessionId, hasServers, onName } = props;
  const hasDev = useLink((view) => view.tasks.some((task) => task.taskId === sessionId && task.hasDev));
  const [typed, setTyped] = useState("");
  return (
    <div className="scroller preview-choice">
      {!hasServers && (
        <Placeholder title="No server runs">
          Ask the agent to start one, or start it in the shell. It then shows here by itself.
        </Placeholder>
      )}
      <ServerBar sessionId={sessionId} className="rows" />
      {hasDev && <DevServerCard taskId={sessionId} />}
      <Form className="preview-port" onSubmit={() => Number(typed) > 0 && onName(Number(typed))}>
        <input
          {...LITERAL_INPUT}
          className="field"
          aria-label="Another port"
          placeholder="Another port, such as Docker's"
          inputMode="numeric"
          value={typed}
          onChange={(event) => setTyped(event.target.value.replace(/\D/g, ""))}
        />
        <button type="submit" className="button" disabled={!typed}>
          Open
        </button>
      </Form>
    </div>
  );
}

interface PageProps {
  sessionId: string;
  port: number;
  page: string;
  isNamed: boolean;
  isListed: boolean;
  onName: (port: number) => void;
}

function Page({ sessionId, port, page, isNamed, isListed, onName }: PageProps): ReactNode {
  const { api } = useConnection();
  const [loads, setLoads] = useState(0);
  // This is not a cached query: that would run again after a lost connection, and reload the previewed page.
  const [link, setLink] = useState<{ url?: string; error?: Error }>({});
  useEffect(() => {
    let isWanted = true;
    api.servers.open(sessionId, port, { path: page, named: isNamed }).then(
      (opened) => isWanted && setLink(opened),
      (error: Error) => isWanted && setLink({ error }),
    );
    return () => void (isWanted = false);
  }, [api, sessionId, port, page, isNamed, loads]);

  // A server that was not up yet opens by itself.
  const isDue = isListed && link.error instanceof CodeTapError && link.error.code === "needs_consent";
  useEffect(() => {
    if (isDue) setLoads((count) => count + 1);
  }, [isDue]);

  function openTab(): void {
    // Open the tab now, since a browser blocks one that opens after the reply has come.
    const tab = open();
    if (!tab) return showToast("The browser has blocked the new tab.");
    tab.opener = null;
    api.servers.open(sessionId, port, { path: page, named: isNamed }).then(
      ({ url }) => tab.location.replace(url),
      (error: unknown) => (tab.close(), showToast(messageOf(error))),
    );
  }

  const { url, error } = link;
  const reload = (): void => setLoads(loads + 1);
  return (
    <>
      <TopBar title="Preview" subtitle={`localhost:${port}${page === "/" ? "" : page}`} parent={chatPath(sessionId)}>
        <BarButton icon="refresh" label="Reload" onClick={reload} />
        {url && <BarButton icon="outside" label="New tab" onClick={openTab} />}
      </TopBar>
      {url ? (
        <iframe key={url} className="preview-frame" title={`Preview of port ${port}`} src={url} sandbox={SANDBOX} />
      ) : error instanceof CodeTapError && error.code === "needs_consent" ? (
        <Placeholder
          title={`This session has no server on port ${port}`}
          action={
            <button type="button" className="button" onClick={() => onName(port)}>
              Open port {port} anyway
            </button>
          }
        >
          It may have stopped, or not be up yet. The port may also be another program's, such as Docker's.
        </Placeholder>
      ) : (
        <NotLoaded loading="Opening the preview…" failed="The preview did not open" error={error} retry={reload} />
      )}
    </>
  );
}
