import type { ProgressPoint } from "../../api/client";
import type { Values } from "../../components/Chart";

export interface Metric {
  title: string;
  values: (points: ProgressPoint[]) => Values;
  isStepped: boolean;
}

const RATE_WINDOW_SECONDS = 3;

/** Reports come in bursts, so a rate is taken over a few seconds. */
function framesPerSecond(points: ProgressPoint[]): Values {
  let first = 0;
  return points.map((point) => {
    while (point.seconds - (points[first + 1]?.seconds ?? point.seconds) >= RATE_WINDOW_SECONDS) first++;
    const start = points[first] as ProgressPoint;
    const seconds = point.seconds - start.seconds;
    return seconds > 0 ? Math.round((point.frames - start.frames) / seconds) : null;
  });
}

function record(title: string, field: keyof ProgressPoint): Metric {
  return { title, values: (points) => points.map((point) => point[field]), isStepped: true };
}

const METRICS: Metric[] = [
  record("Best exploration score", "best_score"),
  { ...record("Cells", "cells"), isStepped: false },
  record("Rooms", "rooms"),
  { title: "Frames per second", values: framesPerSecond, isStepped: false },
  record("Best finished episode", "best_episode_score"),
];

/** The metrics that any of these histories has. */
export function metricsOf(histories: ProgressPoint[][]): Metric[] {
  return METRICS.filter((metric) =>
    histories.some((points) => metric.values(points).some((v) => v !== null)),
  );
}
