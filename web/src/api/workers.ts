import { api, type Schemas, unwrap } from "./client";

/** Gets workers if the command that started the service provides them. If not, the page shows how to. */
export async function requestWorkers(launch: Schemas["Launch"]): Promise<void> {
  const service = await unwrap(api.GET("/api/v1/service"));
  if (service.starts_workers) await unwrap(api.POST("/api/v1/launches", { body: launch }));
}
