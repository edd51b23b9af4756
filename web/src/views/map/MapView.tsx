import { useMemo, useState } from "preact/hooks";
import { Link, useLocation, useSearchParams } from "wouter-preact";
import { api, type Run, unwrap } from "../../api/client";
import { Segments, Select, Toolbar } from "../../components/Controls";
import { HEAT_GRADIENT } from "../../components/colours";
import { Empty, Loaded } from "../../components/Feedback";
import { compact, count, words } from "../../format";
import { useClock } from "../../state/clock";
import { setParams, useChoice, useSlider } from "../../state/url";
import { columnsOf, featuresOf } from "../run/conditions";
import { useRunLoad } from "../run/polling";
import { featureText, gameOf } from "./games";
import type { Pointed } from "./HeatLayer";
import { Plane } from "./Plane";
import { Rooms } from "./Rooms";
import { SpotTip } from "./SpotTip";
import { type CellMap, COLOURS, type Colour, colouredSpots } from "./spots";

const NOTCHES = 1000;
const GROWTH_SECONDS = 8;

interface Question {
  x: string;
  y: string;
  rooms: boolean;
  colour: Colour;
  where: string[];
}

/** Features whose values are filtered on, as `?only.level=2`. */
function useFilters(run: Run): Record<string, string> {
  const [params] = useSearchParams();
  const given = featuresOf(run).map((name) => [name, params.get(`only.${name}`) ?? ""] as const);
  return Object.fromEntries(given.filter(([, value]) => /^-?\d+$/.test(value)));
}

function Filters({ run, choices }: { run: Run; choices: CellMap["choices"] }) {
  const filters = useFilters(run);
  const offered = Object.entries(choices).filter(
    ([name, values]) => featuresOf(run).includes(name) && (values.length > 1 || name in filters),
  );
  return (
    <>
      {offered.map(([name, values]) => (
        <Select
          key={name}
          label={words(name)}
          value={filters[name] ?? ""}
          choices={["", ...values.map(String)]}
          name={(value) => (value ? featureText(run, name, Number(value)) : "Any")}
          onChange={(value) => setParams({ [`only.${name}`]: value })}
        />
      ))}
    </>
  );
}

function Drawing({ run, map, question }: { run: Run; map: CellMap; question: Question }) {
  const [, navigate] = useLocation();
  const [pointed, setPointed] = useState<Pointed | null>(null);
  const [isGrowing, setGrowing] = useState(false);
  const [notch, setNotch] = useSlider("growth", NOTCHES, NOTCHES, isGrowing);
  useClock(isGrowing ? NOTCHES / GROWTH_SECONDS : 0, (due) =>
    notch < NOTCHES ? setNotch(notch + due) : setGrowing(false),
  );
  const { level = "" } = useFilters(run);
  const { spots, low, high } = useMemo(() => colouredSpots(map, question.colour), [map]);
  const { format, name, isLog } = COLOURS[question.colour];
  const frames = Math.round((run.frames * notch) / NOTCHES);
  const until = notch < NOTCHES ? frames : Number.POSITIVE_INFINITY;
  const game = question.rooms ? gameOf(run) : undefined;
  const events = {
    onPoint: setPointed,
    onOpen: (spot: Pointed["spot"]) => navigate(`/runs/${run.id}/cells/${spot.best_cell}`),
  };

  if (spots.length === 0) {
    return (
      <Empty title="No cell matches">
        <Link href={`/runs/${run.id}/map`}>Clear the filters</Link>
      </Empty>
    );
  }
  function toggleGrowth() {
    if (notch === NOTCHES) setNotch(0);
    setGrowing(!isGrowing);
  }
  const cells = spots.reduce((sum, spot) => sum + spot.cells, 0);
  return (
    <section class="card map" aria-label="Map">
      <Toolbar>
        <button type="button" class="grow-button" onClick={toggleGrowth}>
          {isGrowing ? "Pause" : "Replay growth"}
        </button>
        <input
          class="grow"
          type="range"
          aria-label="Frames explored"
          aria-valuetext={`${compact(frames)} frames`}
          max={NOTCHES}
          value={notch}
          onInput={(event) => setNotch(event.currentTarget.valueAsNumber)}
        />
        <span class="growth">{compact(frames)} frames</span>
        <span class="scale">
          <span class="muted">{isLog ? `${name} (log)` : name}</span>
          {format(low)} <i style={{ background: HEAT_GRADIENT }} /> {format(high)}
        </span>
      </Toolbar>
      <div class="board">
        {game ? (
          <Rooms run={run} game={game} map={map} spots={spots} until={until} level={level} {...events} />
        ) : (
          <Plane run={run} map={map} spots={spots.filter((spot) => spot.found_at <= until)} {...events} />
        )}
      </div>
      <p class="muted">
        Point at a spot to see its best cell, and click to open it.{" "}
        <Link href={`/runs/${run.id}/gallery?${new URLSearchParams({ where: question.where.join(" ") })}`}>
          See these {count(cells, "cell")} in the gallery
        </Link>
      </p>
      {pointed && <SpotTip run={run} colour={question.colour} pointed={pointed} />}
    </section>
  );
}

export function MapView({ run }: { run: Run }) {
  const columns = columnsOf(run);
  const hasRooms = gameOf(run) !== undefined;
  const isPlaced = !hasRooms && columns.includes("x") && columns.includes("y");
  const [layout, setLayout] = useChoice("layout", hasRooms ? ["rooms", "axes"] : ["axes"]);
  const [colour, setColour] = useChoice("colour", Object.keys(COLOURS) as Colour[]);
  const [x, setX] = useChoice("x", [isPlaced ? "x" : "length", ...columns]);
  const [y, setY] = useChoice("y", [isPlaced ? "y" : "score", ...columns]);
  const where = Object.entries(useFilters(run)).map(([name, value]) => `${name}=${value}`);
  const question: Question = { x, y, colour, where, rooms: layout === "rooms" };
  async function load() {
    const params = { path: { run_id: run.id }, query: question };
    return { question, map: await unwrap(api.GET("/api/v1/runs/{run_id}/map", { params })) };
  }
  // Weighing every cell holds up the leases, so it is done seldom.
  const query = useRunLoad(run, question, load, colour === "weight" ? 20_000 : 4000);
  return (
    <>
      <Toolbar>
        <Segments
          label="Colour"
          value={colour}
          choices={Object.keys(COLOURS) as Colour[]}
          name={(choice) => COLOURS[choice].name}
          onChange={setColour}
        />
        <Filters run={run} choices={query.data?.map.choices ?? {}} />
        <span class="spacer" />
        {layout === "axes" && <Select label="Across" value={x} choices={columns} onChange={setX} />}
        {layout === "axes" && <Select label="Up" value={y} choices={columns} onChange={setY} />}
        {hasRooms && (
          <Segments label="Layout" value={layout} choices={["rooms", "axes"]} onChange={setLayout} />
        )}
      </Toolbar>
      <Loaded query={query} what="the map">
        {(answer) => <Drawing run={run} {...answer} />}
      </Loaded>
    </>
  );
}
