import { api, frameUrl, inCell, type Run } from "../../api/client";
import { useQuery } from "../../api/query";
import { count, number } from "../../format";
import type { Pointed } from "./HeatLayer";
import { COLOURS, type Colour } from "./spots";

const WIDTH = 224;
const HEIGHT = 240;
const MARGIN = 12;

export function SpotTip({
  run,
  colour,
  pointed: { spot, box },
}: {
  run: Run;
  colour: Colour;
  pointed: Pointed;
}) {
  const cell = useQuery([spot.best_cell], () =>
    api.GET("/api/v1/runs/{run_id}/cells/{cell_id}", inCell(run.id, spot.best_cell)),
  ).data;
  const fitsRight = box.right + MARGIN + WIDTH < innerWidth - MARGIN;
  const place = {
    left: Math.max(0, fitsRight ? box.right + MARGIN : box.left - MARGIN - WIDTH),
    top: Math.max(MARGIN, Math.min(box.top - MARGIN, innerHeight - HEIGHT)),
    width: WIDTH,
  };
  return (
    <>
      <div class="spot-ring" style={{ left: box.left, top: box.top, width: box.width, height: box.height }} />
      <div class="tile spot-tip" role="status" style={place}>
        {cell ? <img class="frame" src={frameUrl(run.id, cell)} alt="" /> : <div class="frame" />}
        <span>
          <strong>
            {COLOURS[colour].name} {COLOURS[colour].format(spot.value)}
          </strong>
          <small>{count(spot.cells, "cell")}</small>
        </span>
        <span>
          <small>
            {cell ? `Best: #${cell.id}, ${number(cell.score)} in ${count(cell.length, "step")}` : "…"}
          </small>
        </span>
      </div>
    </>
  );
}
