import "./placeholder.css";
import type { ReactNode } from "react";
import { Sentence } from "./sentence.tsx";

/** Stands where content would: says why there is none, and what to do. */
export function Placeholder(props: { title: string; children?: ReactNode; action?: ReactNode }): ReactNode {
  return (
    <div className="placeholder">
      <h2>{props.title}</h2>
      <p>{props.children}</p>
      {props.action}
    </div>
  );
}

export function Loading({ label }: { label: string }): ReactNode {
  return (
    <div className="placeholder placeholder-loading" role="status">
      <Spinner />
      <p>{label}</p>
    </div>
  );
}

export function LoadFailed({ title, error, retry }: { title: string; error: Error; retry: () => unknown }): ReactNode {
  return (
    <Placeholder
      title={title}
      action={
        <button type="button" className="button" onClick={() => retry()}>
          Try again
        </button>
      }
    >
      <Sentence text={error.message} />
    </Placeholder>
  );
}

/** Stands in for data that has not come: a spinner with the text `loading`, or the error under the title `failed`. */
export function NotLoaded(props: {
  loading: string;
  failed: string;
  error: Error | null | undefined;
  retry: () => unknown;
}): ReactNode {
  const { loading, failed, error, retry } = props;
  return error ? <LoadFailed title={failed} error={error} retry={retry} /> : <Loading label={loading} />;
}

export function NeedsReload({ title }: { title: string }): ReactNode {
  return (
    <Placeholder
      title={title}
      action={
        <button type="button" className="button" onClick={() => location.reload()}>
          Reload
        </button>
      }
    >
      Your agents keep running, and your drafts are kept.
    </Placeholder>
  );
}

export function Spinner(): ReactNode {
  return <span className="spinner" aria-hidden />;
}
