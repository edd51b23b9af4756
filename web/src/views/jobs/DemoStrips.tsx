import { Link } from "wouter-preact";
import type { Schemas } from "../../api/client";
import { Card } from "../../components/Layout";
import { count, number, percent } from "../../format";
import type { Training } from "./jobs";

function successColour(rate: number): string {
  return `color-mix(in oklch, #14b8a6 ${100 * rate}%, #dc2626)`;
}

function Strip({ demo, map }: { demo: Schemas["Demo"]; map?: Schemas["DemoMap"] }) {
  const { success = [], windows = [], bin_steps = 1 } = map ?? {};
  const span = (first: number, end: number) => ({
    left: `${(100 * first) / demo.length}%`,
    width: `${(100 * (Math.min(end, demo.length) - first)) / demo.length}%`,
  });
  const starts = windows.map(({ first, last }) => `${first} to ${last}`).join(", ");
  return (
    <div class="demo" role="img" aria-label={`Episodes start at steps ${starts || "yet to be chosen"}`}>
      {success.map(
        (rate, bin) =>
          rate !== null && (
            <i
              key={bin}
              title={`From step ${number(bin * bin_steps)}: ${percent(rate)} succeed`}
              style={{ ...span(bin * bin_steps, (bin + 1) * bin_steps), background: successColour(rate) }}
            />
          ),
      )}
      {windows.map(({ first, last, goal, goal_score }) => (
        <>
          <b class="window" style={span(first, last + 1)} />
          <b class="goal" title={`Goal: ${number(goal_score)} points`} style={span(goal, goal)} />
        </>
      ))}
    </div>
  );
}

export function DemoStrips({ job }: { job: Training }) {
  const key = (
    <span class="scale">
      <span class="muted">Success</span> 0%{" "}
      <i
        style={{ background: `linear-gradient(to right in oklch, ${successColour(0)}, ${successColour(1)})` }}
      />{" "}
      100%
    </span>
  );
  return (
    <Card title="Success by start position" aside={key}>
      {job.demos.map((demo, index) => (
        <div key={index}>
          <p class="demo-name">
            {job.demos.length > 1 && `Demo ${index + 1}: `}
            <Link href={`/runs/${demo.run}/cells/${demo.cell}`}>
              {demo.run_name}, cell {demo.cell}
            </Link>{" "}
            <span class="muted">
              {number(demo.score)} points in {count(demo.length, "step")}
            </span>
          </p>
          <Strip demo={demo} map={job.maps[index]} />
        </div>
      ))}
      <p class="muted">
        Each bar runs from a demo's start to its end. A box marks where episodes start now; it moves left as
        they learn to reach the next goal (▼).
      </p>
    </Card>
  );
}
