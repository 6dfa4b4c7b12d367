import { Menu } from "@base-ui/react/menu";
import { type ReactNode, useState } from "react";
import { Chip } from "./chip.tsx";
import type { Choice } from "./choice.tsx";
import { Icon } from "./icon.tsx";
import "./menu-chip.css";

interface Props {
  name: string;
  choices: readonly Choice[];
  /** They take the place of the others once the user asks for them. */
  more?: readonly Choice[];
  /** The empty value is the default, for which the chip shows only its name. */
  chosen: string | undefined;
  onChoose: (value: string) => void;
}

/** A chip that opens a short list of choices. */
export function MenuChip({ name, choices, more = [], chosen = "", onChoose }: Props): ReactNode {
  const [showsMore, setShowsMore] = useState(false);
  const label = chosen ? [...choices, ...more].find(({ value }) => value === chosen)?.label : undefined;
  return (
    <Menu.Root modal={false} onOpenChange={(isOpen) => isOpen && setShowsMore(false)}>
      <Menu.Trigger render={<Chip name={name} value={label} />} aria-haspopup="menu" />
      <Menu.Portal container={document.querySelector("main")}>
        <Menu.Positioner align="start" collisionPadding={8}>
          <Menu.Popup className="rows menu">
            <Menu.RadioGroup value={chosen} onValueChange={onChoose}>
              {(showsMore ? more : choices).map(({ value, label: text, detail }) => (
                <Menu.RadioItem key={value} className="row" value={value} closeOnClick>
                  <span className="row-text">
                    <span>{text}</span>
                    {detail && <span className="row-detail">{detail}</span>}
                  </span>
                  <Menu.RadioItemIndicator>
                    <Icon name="check" size={16} />
                  </Menu.RadioItemIndicator>
                </Menu.RadioItem>
              ))}
            </Menu.RadioGroup>
            {more.length > 0 && (
              <Menu.Item className="row muted" closeOnClick={false} onClick={() => setShowsMore(!showsMore)}>
                {showsMore ? "Back" : "More…"}
              </Menu.Item>
            )}
          </Menu.Popup>
        </Menu.Positioner>
      </Menu.Portal>
    </Menu.Root>
  );
}
