import createClient from "openapi-fetch";
import { Store } from "../state/store";
import type { components, paths } from "./schema";

export type Schemas = components["schemas"];
export type Run = Schemas["Run"];
export type Cell = Schemas["Cell"];
export type ProgressPoint = Schemas["ProgressPoint"];

export const api = createClient<paths>();

export const isConnected = new Store(true);
export const isSignedOut = new Store(false);

export class ApiError extends Error {
  constructor(
    message: string,
    /** 0 when there was no answer. */
    readonly status: number,
  ) {
    super(message);
  }
}

export type Call<T> = Promise<{ data?: T; error?: unknown; response: Response }>;

/** The call's result, or an error that carries the service's own sentence. */
export async function unwrap<T>(call: Call<T>): Promise<T> {
  const answer = await call.catch(() => null);
  isConnected.set(answer !== null);
  if (answer === null) throw new ApiError("The service does not answer.", 0);
  const { data, error, response } = answer;
  if (response.ok) return data as T;
  if (response.status === 401) isSignedOut.set(true);
  const detail = (error as Partial<Schemas["Problem"]> | undefined)?.detail;
  throw new ApiError(detail ?? `The service failed (${response.status}); see its log.`, response.status);
}

export function inRun(run_id: number) {
  return { params: { path: { run_id } } };
}

export function inCell(run_id: number, cell_id: number) {
  return { params: { path: { run_id, cell_id } } };
}

export function cellUrl(run: number, cell: number, part: string): string {
  return `/api/v1/runs/${run}/cells/${cell}/${part}`;
}

/** The revision makes the browser ask again once the cell has a better trajectory. */
export function frameUrl(run: number, cell: Pick<Cell, "id" | "revision">): string {
  return cellUrl(run, cell.id, `frame.png?revision=${cell.revision}`);
}
