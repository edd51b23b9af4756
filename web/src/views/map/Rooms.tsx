import type { Run } from "../../api/client";
import { compact } from "../../format";
import { useNumber } from "../../state/url";
import type { Game } from "./games";
import { HeatLayer, type SpotEvents } from "./HeatLayer";
import type { CellMap, Spot } from "./spots";

const SCREEN_HEIGHT = 210;

interface Props extends SpotEvents {
  run: Run;
  game: Game;
  map: CellMap;
  spots: Spot[];
  /** Spots found after this many frames are left out, and so are their rooms. */
  until: number;
  level: string;
}

export function Rooms({ run, game, map, spots, until, level, ...events }: Props) {
  const [zoomed, setZoomed] = useNumber("room");
  const byRoom = Map.groupBy(spots, (spot) => spot.room);
  const isZoomed = zoomed !== null && byRoom.has(zoomed);
  const slots = isZoomed ? [{ room: zoomed, row: 0, column: 0 }] : game.layout([...byRoom.keys()]);
  const rows = game.height / map.y.step;
  const rowOf = (y: number) => Math.max(0, Math.min(y - game.top / map.y.step, rows - 1));
  const crop = {
    height: `${(100 * SCREEN_HEIGHT) / game.height}%`,
    top: `${(-100 * game.top) / game.height}%`,
  };

  function picture(room: number, all: Spot[]): string {
    // It is blended anew whenever the room's cells have doubled.
    const cells = all.reduce((sum, spot) => sum + spot.cells, 0);
    const params = new URLSearchParams({ version: `${run.created_at}-${Math.floor(Math.log2(cells))}` });
    if (level) params.set("level", level);
    return `/api/v1/runs/${run.id}/rooms/${room}.png?${params}`;
  }

  const columns = Math.max(...slots.map((slot) => slot.column)) + 1;
  return (
    <div
      class={`rooms ${isZoomed ? "zoomed" : ""}`}
      style={{ "--columns": columns, "--rows": (slots.at(-1)?.row ?? 0) + 1 }}
    >
      {slots.map(({ room, row, column }) => {
        const all = byRoom.get(room) ?? [];
        const shown = all.filter((spot) => spot.found_at <= until);
        const cells = shown.reduce((sum, spot) => sum + spot.cells, 0);
        return (
          <div
            key={room}
            class={`room ${cells ? "" : "unknown"}`}
            style={{ gridRow: row + 1, gridColumn: column + 1 }}
          >
            <div class="scene">
              {all.length > 0 && <img src={picture(room, all)} alt="" loading="lazy" style={crop} />}
              {cells > 0 && (
                <HeatLayer
                  label={`Room ${room}`}
                  spots={shown}
                  columns={map.x.bins}
                  rows={rows}
                  rowOf={rowOf}
                  gap={0.34}
                  {...events}
                />
              )}
            </div>
            {cells > 0 ? (
              <button type="button" onClick={() => setZoomed(isZoomed ? null : room)}>
                {isZoomed && "← All rooms · "}Room {room}
                {until === Number.POSITIVE_INFINITY && <span>{compact(cells)} cells</span>}
              </button>
            ) : (
              <p>Room {room}</p>
            )}
          </div>
        );
      })}
    </div>
  );
}
