import type { ComponentChildren } from "preact";
import { useParam } from "../state/url";

export interface Column<Row> {
  name: string;
  show: (row: Row) => ComponentChildren;
  /** Makes the column sortable. */
  sortBy?: (row: Row) => number | string | null;
  isNumber?: boolean;
  isNameHidden?: boolean;
}

export function numberColumn<Row>(
  name: string,
  value: (row: Row) => number | null,
  format: (value: number | null) => string,
): Column<Row> {
  return { name, show: (row) => format(value(row)), sortBy: value, isNumber: true };
}

interface Props<Row> {
  label: string;
  rows: Row[];
  columns: Column<Row>[];
  rowKey: (row: Row) => string | number;
  /** The address's parameter for the order, where a page has several tables. */
  orderParam?: string;
}

function compare(a: number | string | null, b: number | string | null): number {
  if (typeof a === "string" && typeof b === "string") return a.localeCompare(b, undefined, { numeric: true });
  return Number(a ?? -Number.MAX_VALUE) - Number(b ?? -Number.MAX_VALUE);
}

export function Table<Row>({ label, rows, columns, rowKey, orderParam = "order" }: Props<Row>) {
  const [order, setOrder] = useParam(orderParam);
  const isDescending = order.startsWith("-");
  const sorted = columns.find((column) => column.name === order.replace(/^-/, ""));
  const sortBy = sorted?.sortBy;
  const ordered = sortBy
    ? rows.toSorted((a, b) => compare(sortBy(a), sortBy(b)) * (isDescending ? -1 : 1))
    : rows;

  function heading(column: Column<Row>) {
    if (!column.sortBy) return <span class={column.isNameHidden ? "hidden" : ""}>{column.name}</span>;
    const descendsNext = column === sorted ? !isDescending : column.isNumber;
    return (
      <button type="button" onClick={() => setOrder(`${descendsNext ? "-" : ""}${column.name}`)}>
        {column.name}
      </button>
    );
  }

  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a table that scrolls must take the keyboard
    <section class="table" aria-label={`Table of ${label}`} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th
                key={column.name}
                class={column.isNumber ? "number" : ""}
                aria-sort={column === sorted ? (isDescending ? "descending" : "ascending") : undefined}
              >
                {heading(column)}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {ordered.map((row) => (
            <tr key={rowKey(row)}>
              {columns.map((column) => (
                <td key={column.name} class={column.isNumber ? "number" : ""}>
                  {column.show(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
