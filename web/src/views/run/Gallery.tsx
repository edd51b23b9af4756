import { useEffect, useRef } from "preact/hooks";
import { Link, useLocation } from "wouter-preact";
import { api, type Cell, frameUrl, type Run } from "../../api/client";
import { Pager, Segments, Select, Toolbar } from "../../components/Controls";
import { Empty, Loaded } from "../../components/Feedback";
import { count, number, words } from "../../format";
import { useKeys } from "../../state/keys";
import { setParams, useChoice, useIndex, useParam } from "../../state/url";
import { columnsOf, parseConditions } from "./conditions";
import { useRunQuery } from "./polling";

const PAGE_SIZE = 48;
const LAST_PAGE = 2 ** 24;

function Tile({ run, cell, sort }: { run: Run; cell: Cell; sort: string }) {
  const extra = ["score", "length", "id"].includes(sort) ? "seen" : sort;
  const value = extra in cell ? cell[extra as keyof Cell] : cell.features[extra];
  return (
    <Link class="tile" href={`/runs/${run.id}/cells/${cell.id}`}>
      <img class="frame" src={frameUrl(run.id, cell)} alt="" loading="lazy" decoding="async" />
      <span>
        <strong>{number(cell.score)}</strong>
        <small>
          {cell.is_episode_end && "episode end · "}#{cell.id}
        </small>
      </span>
      <span>
        <small>{count(cell.length, "step")}</small>
        <small>
          {words(extra).toLowerCase()} {number(Number(value))}
        </small>
      </span>
    </Link>
  );
}

function CellFinder({ run }: { run: Run }) {
  const [, navigate] = useLocation();
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        navigate(`/runs/${run.id}/cells/${Number(new FormData(event.currentTarget).get("cell"))}`);
      }}
    >
      <input
        name="cell"
        type="number"
        min={0}
        required
        aria-label="Open a cell by id"
        placeholder="Cell id"
      />
    </form>
  );
}

export function Gallery({ run }: { run: Run }) {
  const columns = columnsOf(run);
  const [sort] = useChoice("sort", columns);
  const [order] = useChoice("order", ["highest", "lowest"]);
  const [filter] = useParam("where");
  const [pageNumber, setPageNumber] = useIndex("page", LAST_PAGE, 1);
  const page = Math.max(pageNumber - 1, 0);
  const query = {
    sort,
    descending: order === "highest",
    where: parseConditions(filter, columns),
    offset: page * PAGE_SIZE,
    limit: PAGE_SIZE,
  };
  const found = useRunQuery(
    run,
    query,
    () => api.GET("/api/v1/runs/{run_id}/cells", { params: { path: { run_id: run.id }, query } }),
    10_000,
  );
  const filterBox = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (filterBox.current) filterBox.current.value = filter;
  }, [filter]);
  const change = (name: string) => (value: string) => setParams({ [name]: value, page: null });
  const pages = Math.ceil((found.data?.total ?? 0) / PAGE_SIZE);
  const turnTo = (next: number) => next >= 0 && next < pages && setPageNumber(next + 1);
  useKeys({ ArrowLeft: () => turnTo(page - 1), ArrowRight: () => turnTo(page + 1) });
  const csv = `/api/v1/runs/${run.id}/cells.csv?${new URLSearchParams(query.where.map((part) => ["where", part]))}`;
  return (
    <>
      <Toolbar>
        <Select label="Sort by" value={sort} choices={columns} onChange={change("sort")} />
        <Segments label="Order" value={order} choices={["highest", "lowest"]} onChange={change("order")} />
        <input
          ref={filterBox}
          class="grow"
          type="search"
          aria-label="Filter"
          placeholder={`Filter, such as ${run.rooms === null ? "length<500" : "room=5"} score>=100 chosen=0`}
          onChange={(event) => change("where")(event.currentTarget.value)}
        />
        <CellFinder run={run} />
      </Toolbar>
      <Loaded query={found} what="the cells">
        {({ cells, total }) => (
          <>
            <Toolbar>
              <span class="muted grow" role="status">
                {count(total, "cell")} ·{" "}
                <a class="underlined" href={csv} download>
                  Download CSV
                </a>
              </span>
              <Pager page={page} pages={pages} onChange={turnTo} />
            </Toolbar>
            {cells.length === 0 && (
              <Empty title={total ? "There is no such page" : "No cell matches"}>
                <button type="button" onClick={() => setParams(total ? { page: null } : { where: null })}>
                  {total ? "Go to the first page" : "Clear the filter"}
                </button>
              </Empty>
            )}
            <div class="tiles" aria-busy={found.isStale}>
              {cells.map((cell) => (
                <Tile key={cell.id} run={run} cell={cell} sort={sort} />
              ))}
            </div>
          </>
        )}
      </Loaded>
    </>
  );
}
