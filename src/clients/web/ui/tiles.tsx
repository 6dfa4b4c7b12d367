import "./tiles.css";
import { useRef } from "react";
import type { ReactNode } from "react";
import { FileInput } from "./file-input.tsx";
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
      <FileInput
        ref={input}
        accept={accept}
        multiple={!capture}
        capture={capture ? "environment" : undefined}
        onFiles={onFiles}
      />
    </>
  );
}
