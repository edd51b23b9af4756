import { useEffect } from "preact/hooks";
import { api, type Cell, frameUrl, inCell, type Run, unwrap } from "../../api/client";
import { useLoad } from "../../api/query";
import { Loaded } from "../../components/Feedback";
import { Card } from "../../components/Layout";
import { featureText } from "../map/games";
import { featuresOf } from "../run/conditions";
import { type Layout, Memory } from "./Memory";

const SCREEN = { width: 160, height: 210 };

interface Props {
  run: Run;
  cell: Cell;
}

function Features({ run, cell }: Props) {
  return (
    <ul class="chips">
      {featuresOf(run).map((name) => (
        <li key={name}>
          {name} <strong>{featureText(run, name, cell.features[name] ?? 0)}</strong>
        </li>
      ))}
    </ul>
  );
}

/** Domain cells see only the square of a grid that the player is in. */
function GridSquare({ run, cell }: Props) {
  const [width, height] = [Number(run.cell_options.cell_width), Number(run.cell_options.cell_height)];
  const { x = 0, y = 0 } = cell.features;
  const square = { x: x - (x % width), y: y - (y % height), width, height };
  return (
    <svg class="frame" viewBox={`0 0 ${SCREEN.width} ${SCREEN.height}`} preserveAspectRatio="none" role="img">
      <title>The player's square on the grid</title>
      <pattern id="grid" width={width} height={height} patternUnits="userSpaceOnUse">
        <path d={`M${width} 0H0V${height}`} fill="none" stroke="#fff5" stroke-width="0.7" />
      </pattern>
      <image href={frameUrl(run.id, cell)} {...SCREEN} opacity="0.3" />
      <rect {...SCREEN} fill="url(#grid)" />
      <rect {...square} fill="#fbbf24" />
    </svg>
  );
}

/** The picture that the representation offers, or else its numbers. */
function OwnView({ run, cell }: Props) {
  const view = useLoad([cell.revision, run.key_version], async () => {
    const options = { ...inCell(run.id, cell.id), parseAs: "blob" } as const;
    const png = await unwrap(api.GET("/api/v1/runs/{run_id}/cells/{cell_id}/view.png", options));
    return png?.size ? URL.createObjectURL(png) : null;
  });
  useEffect(() => () => URL.revokeObjectURL(view.data ?? ""), [view.data]);
  return (
    <Loaded query={view} what="the representation">
      {(url) =>
        url ? (
          <img class="frame blocky" src={url} alt="The frame as the representation keeps it" />
        ) : (
          <div class="frame numbers">
            {run.feature_names.length ? <Features run={run} cell={cell} /> : cell.key}
          </div>
        )
      }
    </Loaded>
  );
}

export function Seen(props: Props) {
  const { run, cell } = props;
  const { width, height, depth } = run.cell_options;
  const layout = run.settings.cells === "downscaled" ? (run.cell_options.layout as Layout | null) : null;
  const detail = layout ? ": memory" : depth ? `: ${width}×${height}, ${depth} greys` : "";
  let view = <OwnView {...props} />;
  if (run.settings.cells === "domain") view = <GridSquare {...props} />;
  if (layout) view = <Memory {...props} layout={layout} />;
  return (
    <Card title="Frame and representation" aside={<small>key {cell.key}</small>}>
      <div class="pair">
        <figure>
          <figcaption>The frame</figcaption>
          <img class="frame" src={frameUrl(run.id, cell)} alt="The cell's frame" />
        </figure>
        <figure>
          <figcaption>
            What {run.settings.cells} cells see{detail}
          </figcaption>
          {view}
        </figure>
      </div>
      {run.environment.family === "atari" && featuresOf(run).length > 0 && <Features {...props} />}
    </Card>
  );
}
