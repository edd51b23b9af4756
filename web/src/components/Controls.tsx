import type { ComponentChildren } from "preact";
import { number, words } from "../format";

interface ChoiceProps<T extends string> {
  label: string;
  value: T;
  choices: readonly T[];
  onChange: (value: T) => void;
  name?: (choice: T) => string;
}

export function Select<T extends string>({ label, value, choices, onChange, name = words }: ChoiceProps<T>) {
  return (
    <label class="control">
      <span>{label}</span>
      <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value as T)}>
        {choices.map((choice) => (
          <option key={choice} value={choice}>
            {name(choice)}
          </option>
        ))}
      </select>
    </label>
  );
}

export function Segments<T extends string>({
  label,
  value,
  choices,
  onChange,
  name = words,
}: ChoiceProps<T>) {
  return (
    <fieldset class="segments" aria-label={label}>
      {choices.map((choice) => (
        <button key={choice} type="button" aria-pressed={choice === value} onClick={() => onChange(choice)}>
          {name(choice)}
        </button>
      ))}
    </fieldset>
  );
}

export function Toggle(props: { label: string; value: boolean; onChange: (value: boolean) => void }) {
  return (
    <label class="control">
      <input type="checkbox" checked={props.value} onChange={() => props.onChange(!props.value)} />
      {props.label}
    </label>
  );
}

export function Pager({
  page,
  pages,
  onChange,
}: {
  page: number;
  pages: number;
  onChange: (page: number) => void;
}) {
  const go = (next: number) => onChange(Math.max(0, Math.min(Math.round(next), pages - 1)));
  if (pages <= 1 && page === 0) return null;
  return (
    <div class="pager">
      <button type="button" disabled={page === 0} onClick={() => go(page - 1)}>
        Previous
      </button>
      <label class="control">
        <span>Page</span>
        <input
          key={page}
          type="number"
          min={1}
          max={pages}
          defaultValue={page + 1}
          onChange={(event) => go(Number(event.currentTarget.value) - 1)}
        />
      </label>
      <span class="muted">of {number(pages)}</span>
      <button type="button" disabled={page >= pages - 1} onClick={() => go(page + 1)}>
        Next
      </button>
    </div>
  );
}

export function Toolbar({ children }: { children: ComponentChildren }) {
  return <div class="toolbar">{children}</div>;
}
