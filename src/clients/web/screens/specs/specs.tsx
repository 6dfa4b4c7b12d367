import "../new/new.css";
import "./specs.css";
import type { ReactNode } from "react";
import { useRecentProjects } from "../../connection/queries.ts";
import { decodePath } from "../../lib/paths.ts";
import { useQueryString } from "../../lib/router.ts";
import { MachinePicker } from "../../machines/parts.tsx";
import { NotLoaded } from "../../ui/placeholder.tsx";
import { TopBar } from "../../ui/top-bar.tsx";
import { NewSpec } from "./new-spec.tsx";
import { SpecList } from "./spec-list.tsx";
import { SpecScreen } from "./spec-screen.tsx";

/** `page` is as it stands in the address. With no `cwd` there, the project is the most recent one. */
export function Specs({ page }: { page: string | undefined }): ReactNode {
  const named = new URLSearchParams(useQueryString()).get("cwd") || undefined;
  const projects = useRecentProjects();
  const cwd = named ?? projects.data?.[0]?.path;

  if (cwd && page === "new") return <NewSpec key={cwd} cwd={cwd} />;
  if (cwd && page) return <SpecScreen key={`${cwd} ${page}`} cwd={cwd} id={decodePath(page)} />;
  if (cwd || projects.data) return <SpecList key={cwd} cwd={cwd} projects={projects.data ?? []} />;
  return (
    <>
      <TopBar title="Specs" parent="/" />
      <MachinePicker />
      <NotLoaded
        loading="Loading projects…"
        failed="The projects did not load"
        error={projects.error}
        retry={projects.refetch}
      />
    </>
  );
}
