import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Select } from "../components/Controls";
import { Notice } from "../components/Feedback";
import { number, percent } from "../format";
import { useClock } from "../state/clock";
import { useKeys } from "../state/keys";
import { useChoice, useSlider } from "../state/url";
import { actionAt } from "./lanes";
import { useStrips, useTimeline } from "./loading";
import { Scrubber } from "./Scrubber";
import type { Replay } from "./strips";

const SPEEDS = ["0.25", "0.5", "1", "2", "4", "8", "16"];

/** Give it `replay.id` as its key. `onPlayed` is called once the service has played every step. */
export function Player({ replay, onPlayed }: { replay: Replay; onPlayed?: () => void }) {
  const [error, setError] = useState<Error>();
  const [isPlaying, setPlaying] = useState(false);
  const [step, setStep] = useSlider("step", replay.steps, 0, isPlaying);
  const [speed, setSpeed] = useChoice("speed", ["1", ...SPEEDS]);
  const timeline = useTimeline(replay, setError);
  const { played = 0, rewards = [], steps_per_second = 0 } = timeline ?? {};
  const ahead = isPlaying
    ? [1, 2].map((strips) => Math.min(step + strips * replay.strip_steps, replay.steps))
    : [];
  const wanted = [step, ...ahead].filter((position) => timeline && position <= played);
  const strips = useStrips(replay, wanted, setError);
  const canvas = useRef<HTMLCanvasElement>(null);
  const isShown = strips.has(step);

  useLayoutEffect(() => {
    if (canvas.current && strips.draw(canvas.current, step)) canvas.current.dataset.step = String(step);
  }, [step, isShown]);
  useEffect(() => void (timeline?.played === replay.steps && onPlayed?.()), [timeline?.played]);
  useClock(isPlaying ? steps_per_second * Number(speed) : 0, (due) => {
    if (step === replay.steps) setPlaying(false);
    else if (isShown) setStep(step + due);
  });

  function togglePlay() {
    if (!isPlaying && step === replay.steps) setStep(0);
    setPlaying(!isPlaying);
  }
  function seek(next: number) {
    setPlaying(false);
    setStep(next);
  }
  const changeSpeed = (by: number) => setSpeed(SPEEDS[SPEEDS.indexOf(speed) + by] ?? speed);
  const toPreviousReward = () => seek(rewards.findLast(([at]) => at < step)?.[0] ?? 0);
  const toNextReward = () => seek(rewards.find(([at]) => at > step)?.[0] ?? replay.steps);
  useKeys({
    " ": togglePlay,
    ArrowLeft: (event) => seek(step - (event.shiftKey ? 10 : 1)),
    ArrowRight: (event) => seek(step + (event.shiftKey ? 10 : 1)),
    Home: () => seek(0),
    End: () => seek(replay.steps),
    p: toPreviousReward,
    n: toNextReward,
    "-": () => changeSpeed(-1),
    "+": () => changeSpeed(1),
    "=": () => changeSpeed(1),
  });

  const score = rewards.reduce((sum, [at, reward]) => (at <= step ? sum + reward : sum), 0);
  const reward = rewards.find(([at]) => at === step)?.[1];
  const iconButton = (label: string, path: string, onClick: () => void) => (
    <button type="button" class="icon" aria-label={label} title={label} onClick={onClick}>
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <path d={path} />
      </svg>
    </button>
  );
  return (
    <div class="player">
      {error && (
        <Notice tone="danger">The replay failed: {error.message} Reload the page to try again.</Notice>
      )}
      {timeline?.mismatch && (
        <Notice tone="danger">
          <p>
            <strong>{timeline.mismatch}</strong> The environment may not be deterministic;{" "}
            <code>goexplore verify</code> checks a whole run.
          </p>
        </Notice>
      )}
      <div class="screen">
        <canvas ref={canvas} class="frame" role="img" aria-label={`The frame at step ${step}`} />
        {!error && (!timeline || step > played) && (
          <p role="status">
            Playing up to this step… {step > 0 && percent(Math.floor((100 * played) / step) / 100)}
          </p>
        )}
      </div>
      <div class="toolbar">
        <button type="button" class="primary play" onClick={togglePlay}>
          {isPlaying ? "Pause" : "Play"}
        </button>
        <div class="pager">
          {iconButton("Previous reward", "M3 3v10M12 3 7 8l5 5", toPreviousReward)}
          {iconButton("Step back", "M10 3 5 8l5 5", () => seek(step - 1))}
          {iconButton("Step forward", "m6 3 5 5-5 5", () => seek(step + 1))}
          {iconButton("Next reward", "M13 3v10M4 3l5 5-5 5", toNextReward)}
        </div>
        <Select
          label="Speed"
          value={speed}
          choices={SPEEDS}
          name={(times) => `${times}×`}
          onChange={setSpeed}
        />
        <p class="readout">
          <span>
            Step <strong>{number(step)}</strong> of {number(replay.steps)}
          </span>
          <span>
            Score <strong>{step > played ? "…" : number(score)}</strong>
            {reward !== undefined && ` (${reward > 0 ? "+" : ""}${number(reward)})`}
          </span>
          <span>
            Action <strong>{actionAt(replay, step)}</strong>
          </span>
        </p>
      </div>
      <Scrubber replay={replay} timeline={timeline} step={step} seek={seek} />
    </div>
  );
}
