import type { Run, Schemas } from "../../api/client";
import { compact, words } from "../../format";
import { HeatLayer, type SpotEvents } from "./HeatLayer";
import type { CellMap, Spot } from "./spots";

const MOST_TICKS = 8;
const MOST_BIN_PIXELS = 64;
const GRID_WORLDS = /^(MiniGrid|BabyAI|Taxi|FrozenLake|CliffWalking)/;

function Ticks({
  axis,
  side,
  isReversed,
}: {
  axis: Schemas["Axis"];
  side: "left" | "top";
  isReversed?: boolean;
}) {
  const every = [1, 2, 5, 10].find((bins) => axis.bins / bins <= MOST_TICKS) ?? 20;
  const bins = [...Array(axis.bins).keys()].filter(
    (bin) => Math.round(axis.start / axis.step + bin) % every === 0,
  );
  return (
    <div class={`ticks ${side}`} aria-hidden="true">
      {bins.map((bin) => (
        <span
          key={bin}
          style={{ [side]: `${(100 * (isReversed ? axis.bins - bin - 0.5 : bin + 0.5)) / axis.bins}%` }}
        >
          {compact(axis.start + bin * axis.step)}
        </span>
      ))}
    </div>
  );
}

export function Plane({
  run,
  map,
  spots,
  ...events
}: SpotEvents & { run: Run; map: CellMap; spots: Spot[] }) {
  const { x, y } = map;
  const isPlace = x.name === "x" && y.name === "y";
  // Screens and grid worlds count their rows downwards.
  const isDownwards = y.name === "y" && (run.traits.has_pictures || GRID_WORLDS.test(run.environment.name));
  const ratio = isPlace ? Math.max(0.5, Math.min((x.bins * x.step) / (y.bins * y.step), 4)) : 2.4;
  const width = `min(100%, ${58 * ratio}vh, ${isPlace ? `${Math.max(x.bins, 4) * MOST_BIN_PIXELS}px` : "100%"})`;
  return (
    <div class="plane" style={{ gridTemplateColumns: `20px 48px minmax(0, ${width})` }}>
      <span class="y-name">{words(y.name)}</span>
      <Ticks axis={y} side="top" isReversed={!isDownwards} />
      <div class="scene" style={{ aspectRatio: String(ratio) }}>
        <HeatLayer
          key={`${x.name} ${y.name}`}
          label={`${words(y.name)} against ${x.name}`}
          spots={spots}
          columns={x.bins}
          rows={y.bins}
          rowOf={(bin) => (isDownwards ? bin : y.bins - 1 - bin)}
          gap={0.08}
          {...events}
        />
      </div>
      <Ticks axis={x} side="left" />
      <span class="x-name">{words(x.name)}</span>
    </div>
  );
}
