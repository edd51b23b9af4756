import { api, unwrap } from "../api/client";
import { ActionButton } from "../components/Actions";
import type { Replay } from "./strips";

export function VideoButtons({ replay, fileName }: { replay: Replay; fileName: string }) {
  async function save(video_format: "mp4" | "gif") {
    const params = { path: { replay_id: replay.id, video_format } };
    const video = await unwrap(
      api.GET("/api/v1/replays/{replay_id}/video.{video_format}", { params, parseAs: "blob" }),
    );
    const href = URL.createObjectURL(video);
    Object.assign(document.createElement("a"), { href, download: `${fileName}.${video_format}` }).click();
    URL.revokeObjectURL(href);
  }
  return (
    <>
      <ActionButton label="MP4" busyLabel="Filming…" act={() => save("mp4")} onlyReads />
      <ActionButton label="GIF" busyLabel="Filming…" act={() => save("gif")} onlyReads />
    </>
  );
}
