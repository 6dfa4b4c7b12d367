import { type ReactNode, useState } from "react";
import type { RecentProject } from "../../../../protocol/machine.ts";
import { folderName } from "../../lib/paths.ts";
import { ActionChip, Chip } from "../../ui/chip.tsx";
import { Finder } from "../../ui/finder.tsx";
import { FolderBrowser } from "./folder-browser.tsx";

interface Props {
  projects: RecentProject[];
  folder: string | undefined;
  onChoose: (folder: string) => void;
}

export function ProjectChips({ projects, folder, onChoose }: Props): ReactNode {
  const [sheet, setSheet] = useState<"recent" | "folders">();
  const close = (): void => setSheet(undefined);
  const name = projects.find(({ path }) => path === folder)?.name ?? (folder && folderName(folder));
  return (
    <section aria-label="Project">
      <h2 className="section-title">Project</h2>
      <div className="chips">
        {name && (
          <Chip
            name="Project"
            value={name}
            title={folder}
            icon="folder"
            onClick={() => setSheet(projects.length > 0 ? "recent" : "folders")}
          />
        )}
        <ActionChip name="Browse folders" onClick={() => setSheet("folders")} />
      </div>
      {!folder && <p className="launcher-note">Choose the folder that the agent should work in.</p>}
      {sheet === "recent" && (
        <Finder
          title="Choose a project"
          placeholder="Find a project"
          items={projects.map(({ path, name: label, checkout }) => ({
            key: path,
            label,
            detail: checkout ?? path,
            pick: () => onChoose(path),
          }))}
          onClose={close}
        />
      )}
      {sheet === "folders" && <FolderBrowser onChoose={onChoose} onClose={close} />}
    </section>
  );
}
