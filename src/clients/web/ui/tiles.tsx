import "./tiles.css";
import { useRef } from "react";
import type { ReactNode } from "react";
import { Icon } from "./icon.tsx";
import type { IconName } from "./icon.tsx";

/** A large button, for a row with the class `tiles`. */
export function Tile({ icon, label, onClick }: { icon: IconName; label: string; onClick: () => void }): ReactNode {
  return (
    <button type="button" className="button" onClick={onClick}>
      <Icon name={icon} size={22} />
      {label}
    </button>
  );
}

type FileTileProps = {
  onFiles: (files: File[]) => void;
  icon: IconName;
  label: string;
  accept: string;
  capture?: boolean;
};

export function FileTile({ icon, label, accept, capture, onFiles }: FileTileProps): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <Tile icon={icon} label={label} onClick={() => input.current?.click()} />
      <input
        ref={input}
        type="file"
        hidden
        accept={accept}
        multiple={!capture}
        capture={capture ? "environment" : undefined}
        onChange={({ target }) => {
          onFiles([...(target.files ?? [])]);
          // Or choosing the same file again would be no change.
          target.value = "";
        }}
      />
    </>
  );
}
