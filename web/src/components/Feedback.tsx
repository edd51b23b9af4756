/** What a page shows in place of its content. */

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { Link } from "wouter-preact";
import { type Query, refresh } from "../api/query";

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Notice(props: { tone?: "info" | "warning" | "danger"; children: ComponentChildren }) {
  const tone = props.tone ?? "info";
  return (
    <div class={`notice ${tone}`} role={tone === "danger" ? "alert" : "status"}>
      {props.children}
    </div>
  );
}

export function Command({ text }: { text: string }) {
  const [copied, setCopied] = useState("");
  return (
    <div class="command">
      <code>{text}</code>
      {isSecureContext && (
        <button type="button" onClick={() => navigator.clipboard.writeText(text).then(() => setCopied(text))}>
          {copied === text ? "Copied" : "Copy"}
        </button>
      )}
    </div>
  );
}

interface LoadedProps<T> {
  query: Query<T>;
  /** Completes "Loading …". */
  what: string;
  children: (data: T) => ComponentChildren;
}

export function Loaded<T>({ query, what, children }: LoadedProps<T>) {
  if (query.error) {
    return (
      <Notice tone="danger">
        <p>
          <strong>Could not load {what}.</strong> {query.error.message}
        </p>
        {query.error.status === 404 ? (
          <Link href="/">Back to the runs</Link>
        ) : (
          <button type="button" onClick={refresh}>
            Try again
          </button>
        )}
      </Notice>
    );
  }
  if (query.data === undefined) {
    return (
      <p class="loading" role="status">
        Loading {what}…
      </p>
    );
  }
  return <>{children(query.data)}</>;
}
