import { Link } from "wouter-preact";
import { api, type Run } from "../../api/client";
import { useQuery } from "../../api/query";
import { Loaded } from "../../components/Feedback";
import { Status } from "../../components/Layout";
import { type Column, numberColumn, Table } from "../../components/Table";
import { compact, number } from "../../format";

const COLUMNS: Column<Run>[] = [
  { name: "Run", show: (run) => <Link href={`/runs/${run.id}`}>{run.name}</Link> },
  { name: "Status", show: (run) => <Status status={run.status} /> },
  numberColumn("Exploration score", (run) => run.best_score, number),
  numberColumn("Frames", (run) => run.frames, compact),
];

export function RunList() {
  const query = useQuery([], () => api.GET("/api/v1/runs"), 2000);
  return (
    <Loaded query={query} what="the runs">
      {(runs) => <Table label="runs" rows={runs} columns={COLUMNS} rowKey={(run) => run.id} />}
    </Loaded>
  );
}
