import type { ComponentProps, ReactNode } from "react";
import { Icon, type IconName } from "./icon.tsx";

interface ChipProps extends Omit<ComponentProps<"button">, "value"> {
  /** What it chooses. */
  name: string;
  value?: string | undefined;
  icon?: IconName;
}

/** Shows a choice, and opens the sheet or menu that changes it. */
export function Chip({ name, value, icon, ...rest }: ChipProps): ReactNode {
  return (
    <button
      type="button"
      className="chip"
      aria-haspopup="dialog"
      aria-label={value && `${name}: ${value}`}
      data-on={value ? true : undefined}
      {...rest}
    >
      <span>
        {icon && <Icon name={icon} size={15} />}
        <span className="clip">{value ?? name}</span>
        <Icon name="chevron" size={12} />
      </span>
    </button>
  );
}

export function ToggleChip(props: { name: string; isOn: boolean; icon?: IconName; onClick: () => void }): ReactNode {
  const { name, isOn, icon, onClick } = props;
  return (
    <button type="button" className="chip" aria-pressed={isOn} data-on={isOn || undefined} onClick={onClick}>
      <span>
        {icon && <Icon name={icon} size={15} />}
        {name}
      </span>
    </button>
  );
}

export function ActionChip(props: { name: string; label?: string; icon?: IconName; onClick: () => void }): ReactNode {
  const { name, label, icon, onClick } = props;
  return (
    <button type="button" className="chip" aria-label={label} onClick={onClick}>
      <span>
        {icon && <Icon name={icon} size={15} />}
        {name}
      </span>
    </button>
  );
}
