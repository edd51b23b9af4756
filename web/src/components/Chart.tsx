import { useEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { compact, duration, number } from "../format";
import { useStore } from "../state/store";
import { theme, themeColour } from "../state/theme";
import { setParams, useChoice, useFlag, useParam } from "../state/url";
import { Segments, Toggle } from "./Controls";

export type Values = (number | null)[];

export interface Line {
  label: string;
  values: Values;
  band?: { low: Values; high: Values };
}

export type Axis = "frames" | "seconds";

interface Props {
  title: string;
  x: number[];
  lines: Line[];
  /** For records, which hold until they are beaten. */
  isStepped?: boolean;
  format?: (value: number | null) => string;
  height?: number;
  /** By default only with several lines. */
  hasLegend?: boolean;
}

const COLOURS = ["#6d72f6", "#f59e0b", "#10b981", "#ec4899", "#0ea5e9", "#a855f7", "#ef4444", "#84cc16"];
const FONT = "11px Inter, system-ui, sans-serif";

export function lineColour(index: number): string {
  return COLOURS[index % COLOURS.length] as string;
}

export function useAxis(): Axis {
  return useChoice<Axis>("x", ["frames", "seconds"])[0];
}

/** The axis, scale and zoom that all charts of a page share. */
export function ChartControls() {
  const [isLog, setLog] = useFlag("log");
  const [zoom, setZoom] = useParam("zoom");
  return (
    <>
      <Segments
        label="Horizontal axis"
        value={useAxis()}
        choices={["frames", "seconds"]}
        name={(axis) => (axis === "frames" ? "Frames" : "Time")}
        onChange={(axis) => setParams({ x: axis === "frames" ? null : axis, zoom: null })}
      />
      <Toggle label="Log scale" value={isLog} onChange={setLog} />
      {zoom ? (
        <button type="button" onClick={() => setZoom("")}>
          Reset zoom
        </button>
      ) : (
        <span class="muted">Drag across a chart to zoom.</span>
      )}
    </>
  );
}

function seriesOf(lines: Line[], isStepped: boolean): Pick<uPlot.Options, "series" | "bands"> {
  const paths = isStepped ? uPlot.paths.stepped?.({ align: 1 }) : undefined;
  const series: uPlot.Series[] = [{}];
  const bands: uPlot.Band[] = [];
  lines.forEach((line, index) => {
    const stroke = lineColour(index);
    const fill = lines.length === 1 && !line.band ? `${stroke}14` : undefined;
    series.push({ stroke, fill, paths, width: 2, points: { show: (plot) => plot.data[0].length < 3 } });
    if (line.band) {
      const edge = { paths, stroke: "transparent", width: 0, points: { show: false } };
      bands.push({ series: [series.length, series.length + 1], fill: `${stroke}2e` });
      series.push({ ...edge }, { ...edge });
    }
  });
  return { series, bands };
}

function axisOf(format: (value: number) => string, size: number, space: number): uPlot.Axis {
  return {
    font: FONT,
    size,
    space,
    stroke: themeColour("muted"),
    grid: { stroke: themeColour("grid"), width: 1 },
    ticks: { show: false },
    values: (_, ticks) => ticks.map((tick) => (tick === null ? "" : format(tick))),
  };
}

function zoomToSelection(plot: uPlot): void {
  const { left, width } = plot.select;
  if (width < 5) return;
  setParams({ zoom: [left, left + width].map((edge) => +plot.posToVal(edge, "x").toPrecision(6)).join("_") });
  plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
}

export function Chart(props: Props) {
  const { title, x, lines, isStepped = false, format, height = 210, hasLegend = lines.length > 1 } = props;
  const holder = useRef<HTMLDivElement>(null);
  const [plot, setPlot] = useState<uPlot>();
  const [cursor, setCursor] = useState<number | null>(null);
  const axis = useAxis();
  const [zoom] = useParam("zoom");
  const isLog = useFlag("log")[0] && lines.some((line) => line.values.some((value) => (value ?? 0) > 0));
  const formatX = axis === "frames" ? compact : duration;
  const shape = JSON.stringify([lines.map((line) => Boolean(line.band)), axis, isLog, useStore(theme)]);

  // `shape` stands for all that a plot is built from
  useEffect(() => {
    const element = holder.current as HTMLDivElement;
    const options: uPlot.Options = {
      width: element.clientWidth,
      height,
      ...seriesOf(lines, isStepped),
      axes: [axisOf(formatX, 28, 60), axisOf(format ?? compact, 54, 28)],
      scales: { x: { time: false }, y: { distr: isLog ? 3 : 1 } },
      legend: { show: false },
      padding: [8, 20, 0, 0],
      cursor: { y: false, points: { show: false }, drag: { setScale: false }, sync: { key: "page" } },
      hooks: { setSelect: [zoomToSelection], setCursor: [(moved) => setCursor(moved.cursor.idx ?? null)] },
    };
    const created = new uPlot(options, undefined, element);
    created.over.addEventListener("dblclick", () => setParams({ zoom: null }));
    const observer = new ResizeObserver(() => created.setSize({ width: element.clientWidth, height }));
    observer.observe(element);
    setPlot(created);
    return () => {
      observer.disconnect();
      created.destroy();
    };
  }, [shape]);

  const columns = lines.flatMap(({ values, band }) => (band ? [values, band.high, band.low] : [values]));
  const drawable = (values: Values) =>
    isLog ? values.map((value) => ((value ?? 0) > 0 ? value : null)) : values;
  // As text, so that a poll which brings nothing new draws nothing.
  const data = JSON.stringify([x, ...columns.map(drawable)]);
  useEffect(() => {
    const parsed: uPlot.AlignedData = JSON.parse(data);
    if (plot?.series.length !== parsed.length) return;
    const [min = 0, max = 0] = zoom.split("_").map(Number);
    plot.batch(() => {
      plot.setData(parsed);
      if (min < max) plot.setScale("x", { min, max });
    });
  }, [plot, data, zoom]);

  const valueAt = (values: Values) => (cursor === null ? values.findLast((v) => v !== null) : values[cursor]);
  const readout = (line: Line) => (format ?? number)(valueAt(line.values) ?? null);
  const at = cursor === null ? undefined : x[cursor];
  return (
    <figure class="card chart">
      <figcaption>
        <h2>{title}</h2>
        {at !== undefined && (
          <span class="muted">at {axis === "frames" ? `${compact(at)} frames` : duration(at)}</span>
        )}
        {!hasLegend && <strong>{lines.map(readout)}</strong>}
      </figcaption>
      <div ref={holder} role="img" aria-label={`${title} against ${axis}`} style={{ height }} />
      {hasLegend && (
        <ul class="legend">
          {lines.map((line, index) => (
            <li key={index}>
              <i style={{ background: lineColour(index) }} />
              <span>{line.label}</span> <strong>{readout(line)}</strong>
            </li>
          ))}
        </ul>
      )}
    </figure>
  );
}
