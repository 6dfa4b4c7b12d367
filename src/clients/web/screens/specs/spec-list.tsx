import { useState } from "react";
import type { ReactNode } from "react";
import type { RecentProject } from "../../../../protocol/machine.ts";
import { describeCounts, specPath } from "../../../../protocol/spec-text.ts";
import type { SpecSummary } from "../../../../protocol/spec.ts";
import { useApiQuery } from "../../connection/queries.ts";
import { isRefusal } from "../../lib/failures.ts";
import { joinFacts } from "../../lib/format.ts";
import { folderName } from "../../lib/paths.ts";
import { navigate } from "../../lib/router.ts";
import { specListPath } from "../../lib/routes.ts";
import { MachinePicker } from "../../machines/parts.tsx";
import { Icon } from "../../ui/icon.tsx";
import { NotLoaded, Placeholder } from "../../ui/placeholder.tsx";
import { RouteLink } from "../../ui/route-link.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { BarButton, TopBar } from "../../ui/top-bar.tsx";
import { ProjectPicker } from "./project-picker.tsx";
import { StatusTag } from "./status-tag.tsx";

export function SpecList({ cwd, projects }: { cwd: string | undefined; projects: RecentProject[] }): ReactNode {
  const [choosing, setChoosing] = useState(false);
  const choose = (folder: string): void => {
    setChoosing(false);
    navigate(specListPath(folder), { replace: true });
  };
  if (!cwd) {
    return (
      <>
        <TopBar title="Specs" parent="/" />
        <MachinePicker />
        <div className="scroller spec-page">
          <ProjectPicker projects={projects} folder={cwd} onChoose={choose} />
        </div>
      </>
    );
  }
  return (
    <>
      <TopBar title="Specs" subtitle={folderName(cwd)} parent="/">
        <BarButton icon="folder" label="Project" onClick={() => setChoosing(true)} />
      </TopBar>
      <MachinePicker />
      <div className="scroller spec-page">
        <Rows cwd={cwd} />
      </div>
      <footer className="bottom-bar spec-actions">
        <RouteLink className="button primary" to={specPath(cwd, "new")}>
          <Icon name="plus" size={18} />
          New spec
        </RouteLink>
      </footer>
      {choosing && (
        <Sheet title="Choose a project" cancels onClose={() => setChoosing(false)}>
          <ProjectPicker projects={projects} folder={cwd} onChoose={choose} />
        </Sheet>
      )}
    </>
  );
}

function Rows({ cwd }: { cwd: string }): ReactNode {
  // Specs are files that anyone may edit, so a list that is in view asks again.
  const {
    data: specs,
    error,
    refetch,
  } = useApiQuery(["specs", cwd], (api) => api.specs.list(cwd), {
    refetchInterval: ({ state }) => state.data && 10_000,
    refetchOnWindowFocus: true,
  });
  if (!specs || isRefusal(error))
    return <NotLoaded loading="Loading specs…" failed="The specs did not load" error={error} retry={refetch} />;
  if (specs.length === 0)
    return (
      <Placeholder title="No specs yet">
        Make one from a photo and a sentence. An agent's work is then checked against its criteria.
      </Placeholder>
    );
  return (
    <ul className="rows" aria-label="Specs">
      {specs.toReversed().map((spec) => (
        <Row key={spec.id} cwd={cwd} spec={spec} />
      ))}
    </ul>
  );
}

function Row({ cwd, spec }: { cwd: string; spec: SpecSummary }): ReactNode {
  return (
    <li>
      <RouteLink className="row" to={specPath(cwd, spec.id)}>
        <span className="row-text">
          <span className="clip">{spec.title}</span>
          <span className="row-detail">{joinFacts(spec.id.split("-")[0], describeCounts(spec))}</span>
        </span>
        <StatusTag spec={spec} />
      </RouteLink>
    </li>
  );
}
