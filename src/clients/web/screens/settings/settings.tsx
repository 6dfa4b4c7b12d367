import "./settings.css";
import type { ReactNode } from "react";
import { VERSION } from "../../../../protocol/build.ts";
import { theme } from "../../device/theme.ts";
import { useKeyboard } from "../../lib/layout.ts";
import { useStore } from "../../lib/store.ts";
import { PALETTE_KEY, SHORTCUTS } from "../../shortcuts.ts";
import { ChoiceGroup } from "../../ui/choice.tsx";
import { TopBar } from "../../ui/top-bar.tsx";
import { Accounts } from "./accounts.tsx";
import { Agents } from "./agents.tsx";
import { Connection } from "./connection.tsx";
import { Devices } from "./devices.tsx";
import { Machines } from "./machines.tsx";
import { Notifications } from "./notifications.tsx";
import { Section } from "./section.tsx";

const THEMES = [
  { value: "system", label: "System" },
  { value: "light", label: "Light" },
  { value: "dark", label: "Dark" },
];

export function Settings(): ReactNode {
  const chosen = useStore(theme);
  const hasKeyboard = useKeyboard();
  return (
    <>
      <TopBar title="Settings" subtitle={`CodeTap ${VERSION}`} parent="/" />
      <div className="scroller settings">
        <Connection />
        <Notifications />
        <Devices />
        <Machines />
        <Agents />
        <Accounts />
        <ChoiceGroup legend="Theme" compact choices={THEMES} chosen={[chosen]} onChoose={theme.set} />
        {hasKeyboard && <Shortcuts />}
      </div>
    </>
  );
}

function Shortcuts(): ReactNode {
  return (
    <Section title="Keyboard shortcuts">
      <dl className="rows settings-keys">
        {[
          { key: PALETTE_KEY, chord: undefined, does: "Go to any command, session or task" },
          { key: "Esc", chord: undefined, does: "Leave a text field, so that the letters below work" },
          ...SHORTCUTS,
        ].map(({ key, chord, does }) => (
          <div key={key}>
            <dt>
              <kbd>{key}</kbd> {chord && <kbd>{chord}</kbd>}
            </dt>
            <dd>{does}</dd>
          </div>
        ))}
      </dl>
    </Section>
  );
}
