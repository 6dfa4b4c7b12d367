import type { ClipboardEvent, DragEvent } from "react";

type Attach = (files: File[]) => void;

export function takePastes(attach: Attach): (event: ClipboardEvent) => void {
  return (event) => {
    const { files, types } = event.clipboardData;
    // Office programs put a picture of the copied text beside the text.
    if (files.length === 0 || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    attach([...files]);
  };
}

export function takeDrops(attach: Attach): Record<"onDragOver" | "onDrop", (event: DragEvent) => void> {
  function drop(event: DragEvent): void {
    if (!event.dataTransfer.types.includes("Files")) return;
    // Otherwise the browser would leave the app to show the file.
    event.preventDefault();
    if (event.type === "drop") attach([...event.dataTransfer.files]);
  }
  return { onDragOver: drop, onDrop: drop };
}
