import { useState } from "react";
import type { ReactNode } from "react";
import { criteriaOf, describeCounts } from "../../../../protocol/spec-text.ts";
import type { Spec } from "../../../../protocol/spec.ts";
import { useApiQuery } from "../../connection/queries.ts";
import { joinFacts } from "../../lib/format.ts";
import { folderName } from "../../lib/paths.ts";
import { specListPath } from "../../lib/routes.ts";
import { Callout } from "../../ui/callout.tsx";
import { CriteriaList } from "../../ui/criteria.tsx";
import { Markdown } from "../../ui/markdown.tsx";
import { NotLoaded } from "../../ui/placeholder.tsx";
import { Age } from "../../ui/time.tsx";
import { BarButton, TopBar } from "../../ui/top-bar.tsx";
import { Attachments } from "./attachments.tsx";
import { DeleteSheet } from "./delete-sheet.tsx";
import { Describing } from "./describing.tsx";
import { SpecActions } from "./spec-actions.tsx";
import { SpecMenu } from "./spec-menu.tsx";
import { SpecTasks } from "./spec-tasks.tsx";
import { StatusTag } from "./status-tag.tsx";

export function SpecScreen({ cwd, id }: { cwd: string; id: string }): ReactNode {
  // A spec is a file that anyone may edit, so a screen that is in view asks again.
  const {
    data: spec,
    error,
    refetch,
  } = useApiQuery(["spec", cwd, id], (api) => api.specs.get(cwd, id), {
    refetchInterval: ({ state }) => state.data && (isBusy(state.data) && !state.error ? 500 : 5000),
    refetchOnWindowFocus: true,
  });
  const reload = (): void => void refetch();
  const [sheet, setSheet] = useState<"menu" | "delete">();
  const close = (): void => setSheet(undefined);

  return (
    <>
      <TopBar
        title={spec?.title ?? id}
        subtitle={joinFacts(folderName(cwd), id.split("-")[0])}
        parent={specListPath(cwd)}
      >
        {spec && <StatusTag spec={spec} />}
        {spec && <BarButton icon="more" label="More" onClick={() => setSheet("menu")} />}
      </TopBar>
      {spec ? (
        <>
          <div className="scroller spec-page" tabIndex={0}>
            <Callout>{error?.message}</Callout>
            <Content spec={spec} reload={reload} />
          </div>
          <SpecActions spec={spec} reload={reload} />
          {sheet === "menu" && (
            <SpecMenu spec={spec} reload={reload} onDelete={() => setSheet("delete")} onClose={close} />
          )}
          {sheet === "delete" && <DeleteSheet spec={spec} onClose={close} />}
        </>
      ) : (
        <NotLoaded loading="Loading the spec…" failed="The spec did not load" error={error} retry={reload} />
      )}
    </>
  );
}

function isBusy({ check, describing }: Spec): boolean {
  return check?.state === "running" || describing?.state === "running";
}

function Content({ spec, reload }: { spec: Spec; reload: () => void }): ReactNode {
  const { edited, check, problems } = spec;
  const { counting, differs } = criteriaOf(spec);
  return (
    <>
      {problems.slice(0, 5).map(({ line, message }) => (
        <Callout key={`${line} ${message}`}>{`Line ${line}: ${message}`}</Callout>
      ))}
      {edited && (
        <Callout tone="warning">
          It has changed since you approved it. Until you approve it again, only the earlier commands run.
        </Callout>
      )}
      <Attachments spec={spec} />
      {spec.description && <Markdown text={spec.description} />}
      <Describing spec={spec} reload={reload} />
      <section aria-label={differs ? "Approved criteria" : "Acceptance criteria"}>
        <h2 className="section-title">
          {differs ? "Approved criteria" : "Acceptance criteria"}
          {check && check.state !== "running" && (
            <>
              {` · ${check.state === "cancelled" ? "check stopped" : describeCounts(spec)} · `}
              <Age at={check.startedAt} />
            </>
          )}
        </h2>
        {counting.length > 0 ? (
          <CriteriaList criteria={counting} running={check?.state === "running"} />
        ) : (
          <p className="spec-note">
            {spec.describing?.state === "running"
              ? "The agent is drafting them."
              : "None yet. Add them with Edit, or have an agent draft them under More."}
          </p>
        )}
      </section>
      {differs && (
        <section aria-label="In the file now">
          <h2 className="section-title">In the file now</h2>
          {spec.criteria.length > 0 ? <CriteriaList criteria={spec.criteria} /> : <p className="spec-note">None.</p>}
        </section>
      )}
      <SpecTasks spec={spec} />
      {spec.details && <Markdown text={spec.details} />}
    </>
  );
}
