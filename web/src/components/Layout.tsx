import type { ComponentChildren } from "preact";
import { useTitle } from "../state/url";

interface CardProps {
  title: string;
  /** Stands beside the title. */
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export function Card({ title, aside, children }: CardProps) {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

export function Stat({ label, value, note }: { label: string; value: string; note?: string }) {
  return (
    <div class="stat">
      <dt>{label}</dt>
      <dd>
        <strong>{value}</strong>
        <small>{note}</small>
      </dd>
    </div>
  );
}

export type Fact = [name: string, value: ComponentChildren, explanation?: string];

export function Facts({ facts }: { facts: Fact[] }) {
  return (
    <dl class="facts">
      {facts.map(([name, value, explanation]) => (
        <div key={name}>
          <dt>
            {name} {explanation && <small>{explanation}</small>}
          </dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

const TONES: Record<string, string> = {
  exploring: "good",
  working: "good",
  running: "good",
  converged: "info",
  finished: "info",
  waiting: "warning",
  queued: "warning",
  stalled: "warning",
  lost: "warning",
  failed: "danger",
};

export function Status({ status }: { status: string }) {
  return <span class={`status ${TONES[status] ?? ""}`}>{status}</span>;
}

interface HeadingProps {
  title: string;
  status?: string;
  subtitle?: ComponentChildren;
  /** The page's buttons. */
  children?: ComponentChildren;
}

export function PageHeading({ title, status, subtitle, children }: HeadingProps) {
  useTitle(title);
  return (
    <div class="heading">
      <div>
        <div class="toolbar">
          <h1>{title}</h1>
          {status && <Status status={status} />}
        </div>
        <p class="muted">{subtitle}</p>
      </div>
      <div class="toolbar">{children}</div>
    </div>
  );
}

/** Gives frames the shape that they have on the environment's screen. */
export function screenClass(environment: { family: string }): string {
  return environment.family === "atari" ? "atari" : "";
}
