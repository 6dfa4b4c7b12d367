import { useMemo, useRef, useState } from "react";
import type { ReactNode } from "react";
import { messageOf } from "../../../../protocol/errors.ts";
import { specPath } from "../../../../protocol/spec-text.ts";
import { useConnection } from "../../connection/hooks.ts";
import { useAction } from "../../lib/action.ts";
import { useAttachments } from "../../lib/attachments.ts";
import { useDraft } from "../../lib/draft.ts";
import { randomId } from "../../lib/id.ts";
import { folderName } from "../../lib/paths.ts";
import { navigate } from "../../lib/router.ts";
import { specListPath } from "../../lib/routes.ts";
import { Callout } from "../../ui/callout.tsx";
import { Form, keepFocus } from "../../ui/form.tsx";
import { TextBox } from "../../ui/text-box.tsx";
import { showToast } from "../../ui/toast.tsx";
import { TopBar } from "../../ui/top-bar.tsx";
import { DescriberPicker } from "./describer-picker.tsx";
import { FilePicker } from "./file-picker.tsx";

export function NewSpec({ cwd }: { cwd: string }): ReactNode {
  const { api } = useConnection();
  const [description, setDescription] = useDraft("spec");
  const attachments = useAttachments("draft.spec");
  const { files } = attachments;
  const [describer, setDescriber] = useState("");
  const action = useAction();
  const form = useRef<HTMLFormElement>(null);
  // The same content has the same id, so a second try after a lost reply makes no second spec.
  const body = useMemo(() => ({ id: randomId(), cwd, description, attachments: files }), [cwd, description, files]);
  const isReady = (description.trim() !== "" || files.length > 0) && attachments.pending === 0;
  const hasPicture = files.some(({ mediaType }) => /^image\/|pdf$/.test(mediaType));

  async function create(): Promise<void> {
    const { id } = await api.specs.create(body);
    setDescription("");
    attachments.remove(files);
    if (describer && hasPicture)
      await api.specs.describe(id, { cwd, adapter: describer }).catch((error: unknown) => showToast(messageOf(error)));
    const stillHere = form.current !== null;
    if (stillHere) navigate(specPath(cwd, id), { replace: true });
  }

  return (
    <>
      <TopBar title="New spec" subtitle={folderName(cwd)} parent={specListPath(cwd)} />
      <div className="scroller spec-page">
        <h2 className="section-title">The design</h2>
        <FilePicker {...attachments} />
        <p className="spec-note">
          A photo, a screenshot, an SVG or a PDF, and design tokens as JSON. They are stored in the project, beside the
          spec.
        </p>
        {hasPicture && <DescriberPicker chosen={describer} onChoose={setDescriber} />}
      </div>
      <div className="launcher-error">
        <Callout>{action.error}</Callout>
      </div>
      <Form ref={form} className="bottom-bar" onSubmit={() => isReady && action.run(create)}>
        <TextBox label="What is wanted" placeholder="What do you want?" value={description} onChange={setDescription} />
        <button type="submit" className="button primary" disabled={!isReady || action.running} onMouseDown={keepFocus}>
          {action.running ? "Creating…" : "Create"}
        </button>
      </Form>
    </>
  );
}
