import { useEffect } from "preact/hooks";
import { api, type Cell, frameUrl, inCell, type Run, unwrap } from "../../api/client";
import { useLoad } from "../../api/query";
import { Loaded } from "../../components/Feedback";
import { Card } from "../../components/Layout";
import { featureText } from "../map/games";

const SCREEN = { width: 160, height: 210 };

/** The address of what the representation kept, or null if that is not a picture. */
function useView(run: Run, cell: Cell) {
  const view = useLoad([cell.revision, run.key_version], async () => {
    const call = api.GET("/api/v1/runs/{run_id}/cells/{cell_id}/view.png", {
      ...inCell(run.id, cell.id),
      parseAs: "blob",
    });
    const png = await unwrap(call);
    return png?.size ? URL.createObjectURL(png) : null;
  });
  useEffect(() => () => URL.revokeObjectURL(view.data ?? ""), [view.data]);
  return view;
}

/** Domain cells see only the square of a grid that the player is in. */
function GridSquare({ run, cell }: { run: Run; cell: Cell }) {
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

export function Seen({ run, cell }: { run: Run; cell: Cell }) {
  const view = useView(run, cell);
  const { width, height, depth } = run.cell_options;
  const caption = `What ${run.settings.cells} cells see${depth ? `: ${width}×${height}, ${depth} greys` : ""}`;
  const names = Object.keys(cell.features);
  const features = (shown: string[]) => (
    <ul class="chips">
      {shown.map((name) => (
        <li key={name}>
          {name} <strong>{featureText(run, name, cell.features[name] ?? 0)}</strong>
        </li>
      ))}
    </ul>
  );
  return (
    <Card title="Frame and representation" aside={<small>key {cell.key}</small>}>
      <div class="pair">
        <figure>
          <img class="frame" src={frameUrl(run.id, cell)} alt="The cell's frame" />
          <figcaption>The frame</figcaption>
        </figure>
        <figure>
          {run.settings.cells === "domain" ? (
            <GridSquare run={run} cell={cell} />
          ) : (
            <Loaded query={view} what="the representation">
              {(url) =>
                url ? (
                  <img class="frame blocky" src={url} alt="The frame as the representation keeps it" />
                ) : (
                  <div class="frame numbers">
                    {run.feature_names.length ? features(run.feature_names) : "Only a key"}
                  </div>
                )
              }
            </Loaded>
          )}
          <figcaption>{caption}</figcaption>
        </figure>
      </div>
      {(view.data || run.settings.cells === "domain") && names.length > 0 && features(names)}
    </Card>
  );
}
