import { useMemo } from "preact/hooks";
import { lineColour } from "../components/Chart";
import { type Painter, useCanvas } from "../components/canvas";
import { themeColour } from "../state/theme";
import { type Lane, lanesOf } from "./lanes";
import type { Timeline } from "./loading";
import type { Replay } from "./strips";

const SCORE_HEIGHT = 44;
const LANE_HEIGHT = 12;
/** Beyond this, rewards are too dense to mark one by one. */
const MAX_MARKS = 300;

function scorePainter({ rewards, played }: Timeline, steps: number): Painter {
  let [score, low, high] = [0, 0, 0];
  const scores = rewards.map(([, reward]) => {
    score += reward;
    [low, high] = [Math.min(low, score), Math.max(high, score)];
    return score;
  });
  return (context, width) => {
    const x = (step: number) => (step / steps) * width;
    const y = (value = 0) => SCORE_HEIGHT - 6 - ((value - low) / (high - low || 1)) * (SCORE_HEIGHT - 12);
    const line = new Path2D();
    line.moveTo(0, y(0));
    rewards.forEach(([step], index) => {
      line.lineTo(x(step), y(scores[index - 1]));
      line.lineTo(x(step), y(scores[index]));
    });
    line.lineTo(x(played), y(score));
    context.strokeStyle = lineColour(1);
    context.lineWidth = 1.5;
    context.stroke(line);
    line.lineTo(x(played), y(0));
    context.fillStyle = `${lineColour(1)}26`;
    context.fill(line);
    if (rewards.length > MAX_MARKS) return;
    rewards.forEach(([step, reward], index) => {
      context.fillStyle = reward > 0 ? lineColour(1) : themeColour("danger");
      context.beginPath();
      context.arc(x(step), y(scores[index]), 3, 0, 2 * Math.PI);
      context.fill();
    });
  };
}

function lanePainter(lanes: Lane[], steps: number): Painter {
  return (context, width) => {
    const columns = Math.min(steps, Math.floor(width));
    lanes.forEach((lane, row) => {
      for (let column = 0; column < columns; column++) {
        const [first = 0, end = 0] = [column, column + 1].map((edge) => Math.floor((edge * steps) / columns));
        const [left = 0, right = 0] = [column, column + 1].map((edge) =>
          Math.round((edge * width) / columns),
        );
        let sum = 0;
        for (let index = first; index < end; index++) sum += lane.level(index);
        context.globalAlpha = Math.abs(sum) / (end - first);
        context.fillStyle = lineColour(sum < 0 ? 3 : 0);
        context.fillRect(left, SCORE_HEIGHT + row * LANE_HEIGHT + 1, right - left, LANE_HEIGHT - 3);
      }
    });
  };
}

interface Props {
  replay: Replay;
  timeline?: Timeline;
  step: number;
  seek: (step: number) => void;
}

export function Scrubber({ replay, timeline, step, seek }: Props) {
  const lanes = useMemo(() => lanesOf(replay), [replay.id]);
  const canvas = useCanvas(
    (...surface) => {
      if (timeline) scorePainter(timeline, replay.steps)(...surface);
      lanePainter(lanes, replay.steps)(...surface);
    },
    [lanes, timeline],
  );
  const at = (position: number) => `${(100 * position) / (replay.steps || 1)}%`;
  return (
    <div class="scrubber">
      <div class="lanes" aria-hidden="true">
        <span style={{ lineHeight: `${SCORE_HEIGHT}px` }}>score</span>
        {lanes.map((lane) => (
          <span key={lane.name} style={{ lineHeight: `${LANE_HEIGHT}px` }}>
            {lane.name}
          </span>
        ))}
      </div>
      <div class="track">
        <canvas ref={canvas} />
        {replay.steps > 0 && <div class="unplayed" style={{ left: at(timeline?.played ?? 0) }} />}
        <input
          type="range"
          aria-label="Step"
          min={0}
          max={replay.steps}
          value={step}
          onInput={(event) => seek(event.currentTarget.valueAsNumber)}
        />
        <div class="playhead" style={{ left: at(step) }} />
      </div>
    </div>
  );
}
