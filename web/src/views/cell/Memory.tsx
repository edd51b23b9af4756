import { api, type Cell, inCell, type Run } from "../../api/client";
import { useQuery } from "../../api/query";
import { lineColour } from "../../components/Chart";
import { Loaded } from "../../components/Feedback";

/** The bytes of a console's memory that fitted cells are keyed on. */
export interface Layout {
  position: [address: number, size: number][];
  area: number[];
  context: number[];
  quiet: number[];
}

function rolesOf({ position, area, context, quiet }: Layout) {
  return Object.entries({
    position: position.map(([address]) => address),
    area,
    context,
    "seldom changed": quiet,
  });
}

export function Memory({ run, cell, layout }: { run: Run; cell: Cell; layout: Layout }) {
  const query = useQuery([cell.revision], () =>
    api.GET("/api/v1/runs/{run_id}/cells/{cell_id}/memory", inCell(run.id, cell.id)),
  );
  const roles = rolesOf(layout);
  function byte(value: number, address: number) {
    const role = roles.findIndex(([, addresses]) => addresses.includes(address));
    return (
      <span
        key={address}
        title={`Byte ${address} is ${value}`}
        style={role < 0 ? undefined : { background: lineColour(role), color: "#000" }}
      >
        {value.toString(16).padStart(2, "0")}
      </span>
    );
  }
  return (
    <Loaded query={query} what="the memory">
      {(memory) => (
        <>
          <div class="frame memory" role="img" aria-label="The console's memory, with the key's bytes marked">
            {memory.map(byte)}
          </div>
          <ul class="legend">
            {roles.map(
              ([name, addresses], role) =>
                addresses.length > 0 && (
                  <li key={name} title={`Bytes ${addresses.join(", ")}`}>
                    <i style={{ background: lineColour(role) }} />
                    {name}
                  </li>
                ),
            )}
          </ul>
        </>
      )}
    </Loaded>
  );
}
