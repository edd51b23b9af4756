/** Buttons and dialogs that ask something of the service, and say how it went. */

import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { refresh } from "../api/query";
import { useCanWrite } from "../api/session";
import { Store, useStore } from "../state/store";
import { Notice } from "./Feedback";

const TOAST_MS = 6000;
const toast = new Store<{ text: string; isError: boolean } | null>(null);

export function announce(text: string, isError = false): void {
  toast.set({ text, isError });
}

export function Toast() {
  const shown = useStore(toast);
  useEffect(() => {
    if (shown?.isError) return;
    const timer = setTimeout(() => toast.set(null), TOAST_MS);
    return () => clearTimeout(timer);
  }, [shown]);
  return (
    <div class="toast" aria-live="polite">
      {shown && (
        <Notice tone={shown.isError ? "danger" : "info"}>
          <p>{shown.text}</p>
          <button type="button" onClick={() => toast.set(null)}>
            Dismiss
          </button>
        </Notice>
      )}
    </div>
  );
}

interface ButtonProps {
  label: string;
  busyLabel?: string;
  act: () => Promise<unknown>;
  isPrimary?: boolean;
  /** It changes nothing, so that read-only visitors get it too. */
  onlyReads?: boolean;
}

export function ActionButton({ label, busyLabel, act, isPrimary, onlyReads }: ButtonProps) {
  const [isBusy, setBusy] = useState(false);
  if (!useCanWrite() && !onlyReads) return null;
  async function press() {
    if (isBusy) return;
    setBusy(true);
    await act().catch((error: Error) => announce(error.message, true));
    setBusy(false);
    if (!onlyReads) refresh();
  }
  return (
    <button type="button" class={isPrimary ? "primary" : ""} aria-disabled={isBusy} onClick={press}>
      {(isBusy && busyLabel) || label}
    </button>
  );
}

interface FormProps {
  submitLabel: string;
  submit: (data: FormData) => Promise<unknown>;
  onCancel?: () => void;
  children: ComponentChildren;
}

/** Keeps what was typed when the service refuses it. */
export function ActionForm({ submitLabel, submit, onCancel, children }: FormProps) {
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState("");
  async function send(form: HTMLFormElement) {
    setBusy(true);
    setError("");
    try {
      await submit(new FormData(form));
    } catch (caught) {
      setError((caught as Error).message);
    }
    setBusy(false);
  }
  return (
    <form
      class="stack"
      onSubmit={(event) => {
        event.preventDefault();
        if (!isBusy) send(event.currentTarget);
      }}
    >
      {children}
      {error && <Notice tone="danger">{error}</Notice>}
      <div class="toolbar">
        <button type="submit" class="primary" aria-disabled={isBusy}>
          {isBusy ? "Working…" : submitLabel}
        </button>
        {onCancel && (
          <button type="button" onClick={onCancel}>
            Cancel
          </button>
        )}
      </div>
    </form>
  );
}

export function Dialog(props: { title: string; onClose: () => void; children: ComponentChildren }) {
  const ref = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    ref.current?.showModal();
    return () => void setTimeout(() => opener?.focus());
  }, []);
  return (
    <dialog ref={ref} aria-label={props.title} onClose={props.onClose}>
      <h2>{props.title}</h2>
      {props.children}
    </dialog>
  );
}

interface DialogButtonProps extends Pick<FormProps, "submit" | "children"> {
  label: string;
  title: string;
  isDanger?: boolean;
}

export function DialogButton({ label, title, isDanger, submit, children }: DialogButtonProps) {
  const [isOpen, setOpen] = useState(false);
  if (!useCanWrite()) return null;
  const close = () => setOpen(false);
  return (
    <>
      <button type="button" class={isDanger ? "danger" : ""} onClick={() => setOpen(true)}>
        {label}…
      </button>
      {isOpen && (
        <Dialog title={title} onClose={close}>
          <ActionForm
            submitLabel={label}
            submit={(data) => submit(data).then(close).then(refresh)}
            onCancel={close}
          >
            {children}
          </ActionForm>
        </Dialog>
      )}
    </>
  );
}

interface ExtendProps {
  frames: number;
  /** What an empty field means. */
  ifEmpty: string;
  /** The service reads counts such as "2M", although its schema speaks of numbers. */
  extend: (frames: number | null) => Promise<unknown>;
}

export function ExtendButton({ frames, ifEmpty, extend }: ExtendProps) {
  const typed = (data: FormData) => (String(data.get("frames")).trim() || null) as number | null;
  return (
    <DialogButton label="Extend" title="Change the budget" submit={(data) => extend(typed(data))}>
      <label class="field">
        <span>Frames in all</span>
        <input name="frames" placeholder="such as 5M" autocomplete="off" />
        <small>
          {frames.toLocaleString("en")} are spent. {ifEmpty}
        </small>
      </label>
    </DialogButton>
  );
}
