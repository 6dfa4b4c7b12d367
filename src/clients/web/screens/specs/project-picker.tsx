import { useState } from "react";
import type { ReactNode } from "react";
import type { RecentProject } from "../../../../protocol/machine.ts";
import { folderName } from "../../lib/paths.ts";
import { ChoiceGroup } from "../../ui/choice.tsx";
import { Icon } from "../../ui/icon.tsx";
import { FolderBrowser } from "../new/folder-browser.tsx";
import "../new/new.css";

const SHOWN_AT_FIRST = 4;

interface Props {
  projects: RecentProject[];
  folder: string | undefined;
  onChoose: (folder: string) => void;
}

export function ProjectPicker({ projects, folder, onChoose }: Props): ReactNode {
  const [browsing, setBrowsing] = useState(false);
  const [showAll, setShowAll] = useState(false);

  const recent = showAll ? projects : projects.slice(0, SHOWN_AT_FIRST);
  const choices = recent.map(({ path, name, checkout }) => ({ value: path, label: name, detail: checkout ?? path }));
  if (folder && !recent.some(({ path }) => path === folder)) {
    choices.unshift({ value: folder, label: folderName(folder), detail: folder });
  }

  return (
    <>
      <ChoiceGroup legend="Project" choices={choices} chosen={[folder]} onChoose={onChoose}>
        <div className="launcher-more">
          <button type="button" className="button quiet" onClick={() => setBrowsing(true)}>
            <Icon name="folder" size={18} />
            Browse folders
          </button>
          {recent.length < projects.length && (
            <button type="button" className="button quiet" onClick={() => setShowAll(true)}>
              {projects.length - recent.length} more
            </button>
          )}
        </div>
      </ChoiceGroup>
      {!folder && <p className="launcher-note">Choose the folder the agent should work in.</p>}
      {browsing && <FolderBrowser onChoose={onChoose} onClose={() => setBrowsing(false)} />}
    </>
  );
}
