import type { ComponentProps, ReactNode } from "react";

type Props = Pick<ComponentProps<"input">, "ref" | "accept" | "multiple" | "capture"> & {
  onFiles: (files: File[]) => void;
};

/** A hidden file chooser. A button opens it with `ref.current.click()`. */
export function FileInput({ onFiles, ...rest }: Props): ReactNode {
  return (
    <input
      {...rest}
      type="file"
      hidden
      onChange={({ target }) => {
        onFiles([...(target.files ?? [])]);
        // Otherwise choosing the same file again would not count as a change.
        target.value = "";
      }}
    />
  );
}
