import { useState } from "react";
import type { ReactNode } from "react";
import type { FolderListing } from "../../../../protocol/machine.ts";
import { useConnection } from "../../connection/hooks.ts";
import { useApiQuery } from "../../connection/queries.ts";
import { useAction } from "../../lib/action.ts";
import { Callout } from "../../ui/callout.tsx";
import { Form, LITERAL_INPUT } from "../../ui/form.tsx";
import { Icon } from "../../ui/icon.tsx";
import { Loading } from "../../ui/placeholder.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import "./new.css";

export function FolderBrowser({
  onChoose,
  onClose,
}: {
  onChoose: (path: string) => void;
  onClose: () => void;
}): ReactNode {
  const { api } = useConnection();
  const [opened, setOpened] = useState<string>();
  const [typed, setTyped] = useState<string>();
  const asked = useApiQuery(["folders", opened], () => api.folders(opened));
  // The folder before stays while the next one loads, and if that cannot be read.
  const [listing, setListing] = useState(asked.data);
  if (asked.data && asked.data !== listing) setListing(asked.data);
  const [newName, setNewName] = useState<string>();
  const action = useAction();
  const path = typed ?? (asked.isPending ? opened : undefined) ?? listing?.path ?? "";
  const error = action.error ?? asked.error?.message;

  function open(folder: string): void {
    action.clear();
    setTyped(undefined);
    if (folder === opened) void asked.refetch();
    else setOpened(folder);
  }

  /** Unlike a listed folder, a typed one may be wrong, and then its text must stay to be fixed. */
  function resolve(then: (folder: string) => void): void {
    action.run(async () => then((await api.folders(path || undefined)).path));
  }

  async function make(parent: string, name: string): Promise<void> {
    const made = await api.call("POST /api/folders", { body: { parent, name } });
    setNewName(undefined);
    open(made.path);
  }

  function choose(folder: string): void {
    onChoose(folder);
    onClose();
  }

  return (
    <Sheet title="Choose a folder" tall cancels onClose={onClose}>
      <Form className="folder-path" onSubmit={() => resolve(open)}>
        <input
          {...LITERAL_INPUT}
          className="field"
          aria-label="Folder path"
          enterKeyHint="go"
          value={path}
          // A listing that comes late must not change the text under the user's fingers.
          onFocus={() => setTyped(path)}
          onBlur={() => setTyped((text) => text || undefined)}
          onChange={(event) => setTyped(event.target.value)}
        />
        <button type="submit" className="button">
          Go
        </button>
      </Form>
      <Callout>{error}</Callout>
      <div key={listing?.path} className="scroller">
        {listing ? <Folders listing={listing} onOpen={open} /> : !error && <Loading label="Loading folders…" />}
      </div>
      {newName !== undefined ? (
        <Form className="folder-path" onSubmit={() => action.run(() => make(path, newName))}>
          <input
            {...LITERAL_INPUT}
            autoFocus
            className="field"
            aria-label="Name of the new folder"
            placeholder="Name of the new folder"
            value={newName}
            onChange={(event) => setNewName(event.target.value)}
          />
          <button type="submit" className="button" disabled={!newName.trim() || action.running}>
            Make it
          </button>
        </Form>
      ) : (
        <button type="button" className="button" disabled={path === ""} onClick={() => setNewName("")}>
          New folder…
        </button>
      )}
      <button
        type="button"
        className="button primary"
        disabled={path === "" || action.running}
        onClick={() => resolve(choose)}
      >
        Use this folder
      </button>
    </Sheet>
  );
}

function Folders({
  listing: { parent, folders },
  onOpen,
}: {
  listing: FolderListing;
  onOpen: (path: string) => void;
}): ReactNode {
  return (
    <div className="rows folder-list">
      {parent !== null && (
        <button type="button" className="row" onClick={() => onOpen(parent)}>
          <Icon name="up" size={18} />
          Parent folder
        </button>
      )}
      {folders.map(({ name, path, isRepository }) => (
        <button key={path} type="button" className="row" onClick={() => onOpen(path)}>
          <Icon name="folder" size={18} />
          <span className="clip">{name}</span>
          {isRepository && <span className="folder-tag">git</span>}
        </button>
      ))}
      {folders.length === 0 && <p className="row muted">No folders inside this one.</p>}
    </div>
  );
}
