/** Signing in. The token is traded for a cookie that scripts cannot read, and is never stored. */

import { Store, useStore } from "../state/store";
import { api, isSignedOut, type Schemas, unwrap } from "./client";

export const session = new Store<Schemas["Session"] | null>(null);

export async function signIn(token: string): Promise<void> {
  session.set(await unwrap(api.POST("/api/v1/session", { body: { token: token.trim() } })));
  isSignedOut.set(false);
}

export async function signOut(): Promise<void> {
  await unwrap(api.DELETE("/api/v1/session"));
  isSignedOut.set(true);
}

/** Takes the token out of a link such as /#token=..., so that it stays out of the history. */
export function takeLinkedToken(): string | null {
  const token = /^#token=(.+)/.exec(location.hash)?.[1];
  if (token === undefined) return null;
  history.replaceState(null, "", location.pathname + location.search);
  return new URLSearchParams(`token=${token.replaceAll("+", "%2B")}`).get("token");
}

export async function loadSession(): Promise<void> {
  const loaded = await unwrap(api.GET("/api/v1/session"));
  session.set(loaded);
  isSignedOut.set(loaded.access === "none");
}

export function useCanWrite(): boolean {
  return useStore(session)?.access === "full";
}
