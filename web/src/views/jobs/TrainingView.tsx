import { api, type Schemas } from "../../api/client";
import { useQuery } from "../../api/query";
import { Chart, ChartControls, useAxis } from "../../components/Chart";
import { Toolbar } from "../../components/Controls";
import { Empty, Loaded, Notice } from "../../components/Feedback";
import { Stat } from "../../components/Layout";
import { compact, count, duration, number, percent } from "../../format";
import { SettingsList } from "../../forms/SettingsList";
import { DemoStrips } from "./DemoStrips";
import { Evaluations } from "./Evaluations";
import { coverage, inJob, type Training } from "./jobs";

type Point = Schemas["TrainingPoint"];

const DIAGNOSTICS = [
  ["Entropy", "entropy"],
  ["Approximate KL", "approximate_kl"],
  ["Clip fraction", "clip_fraction"],
  ["Explained variance", "explained_variance"],
  ["Policy loss", "policy_loss"],
  ["Value loss", "value_loss"],
  ["Imitation loss", "imitation_loss"],
  ["Frames per second", "frames_per_second"],
] as const;

function Charts({ job, points }: { job: Training; points: Point[] }) {
  const axis = useAxis();
  const x = points.map((point) => point[axis]);
  const line = (label: string, value: (point: Point) => number | null) => ({
    label,
    values: points.map(value),
  });
  const byDemo = (field: keyof Schemas["DemoPoint"]) =>
    job.demos.map((_, index) => line(`Demo ${index + 1}`, (point) => point.demos[index]?.[field] ?? null));
  return (
    <>
      <Toolbar>
        <ChartControls />
      </Toolbar>
      <div class="charts">
        <Chart title="Start point (step of the demo)" x={x} lines={byDemo("start")} />
        <Chart title="Steps of the demo covered" x={x} lines={byDemo("covered")} />
        <Chart title="True starts that match the demo" x={x} lines={byDemo("match_rate")} format={percent} />
        <Chart
          title="Training score from the true start"
          x={x}
          lines={[line("Score", (point) => point.training_score)]}
        />
      </div>
      <h2>PPO diagnostics</h2>
      <div class="charts small">
        {DIAGNOSTICS.map(([title, field]) => (
          <Chart
            key={field}
            title={title}
            x={x}
            lines={[line(title, (point) => point[field])]}
            height={140}
          />
        ))}
      </div>
    </>
  );
}

export function TrainingView({ job }: { job: Training }) {
  const metrics = useQuery(
    [job.status === "running" || job.frames],
    () => api.GET("/api/v1/jobs/{job_id}/metrics", inJob(job.id)),
    job.status === "running" ? 4000 : 0,
  );
  const { demos: _, ...settings } = job.settings;
  const matched = job.latest && Math.max(...job.latest.demos.map((demo) => demo.match_rate));
  return (
    <>
      {job.stalled && (
        <Notice tone="warning">
          <p>
            <strong>Training has stalled:</strong> no start point has moved back for{" "}
            {count(settings.curriculum?.stall_updates ?? 0, "update")}. The bars below show where. A shorter
            demo, more demos or a larger network may help.
          </p>
        </Notice>
      )}
      <dl class="stats">
        <Stat label="Demos covered" value={percent(coverage(job))} note="by the start points" />
        <Stat label="Matches a demo" value={percent(matched)} note="of recent true starts" />
        <Stat label="Exploration score" value={number(job.demo_score)} note="of the best demo" />
        <Stat
          label="Frames"
          value={compact(job.frames)}
          note={settings.frames ? `of ${compact(settings.frames)}` : "no budget"}
        />
        <Stat
          label="Time training"
          value={duration(job.seconds)}
          note={count(job.latest?.updates ?? 0, "update")}
        />
      </dl>
      <DemoStrips job={job} />
      <Evaluations job={job} />
      <Loaded query={metrics} what="the metrics">
        {(points) =>
          points.length ? (
            <Charts job={job} points={points} />
          ) : (
            <Empty title="Nothing has been trained yet">
              <p>The charts begin with a worker's first update.</p>
            </Empty>
          )
        }
      </Loaded>
      <details class="card">
        <summary>Settings</summary>
        <SettingsList settings={settings} />
      </details>
    </>
  );
}
