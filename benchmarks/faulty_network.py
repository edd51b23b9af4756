"""A proxy for workers that mistreats reports on request, and notes what was acknowledged."""

import re
import threading
from collections import Counter, deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from goexplore import protocol
from goexplore.job_protocol import Heartbeat
from goexplore.protocol import Receipt, Report

MISHAPS = ("drop a report", "drop a receipt", "repeat a report", "delay a report")
_ACCEPTED = httpx.Response(200, content=protocol.encode(Receipt()))


class FaultyNetwork(ThreadingHTTPServer):
    """Each worker connects to `url_for(its name)`."""

    def __init__(self, service_url: str) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.mishaps: deque[str] = deque()
        """Each befalls one of the next reports."""
        self.acknowledged: dict[str, tuple[int, Report]] = {}
        """Each report's run and contents, by its lease."""
        self.checkpoint_frames = 0
        self.deliveries: Counter[str] = Counter()
        """The results that each worker has had accepted."""
        self.statuses: Counter[int] = Counter()
        self.held_back: list[tuple[str, bytes]] = []
        self._unanswered: set[tuple[str, bytes]] = set()
        self._service = httpx.Client(base_url=service_url, trust_env=False, timeout=600)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def url_for(self, worker: str) -> str:
        return f"http://127.0.0.1:{self.server_port}/{worker}"

    def carry(self, worker: str, method: str, path: str, kind: str, body: bytes) -> httpx.Response | None:
        """The answer, or None to cut the connection."""
        if path.endswith("/reports"):
            response = self._carry_report(path, body)
        else:
            response = self._send(method, path, kind, body)
        if response and response.is_success and path.endswith(("/reports", "/bonuses", "/heartbeat")):
            if path.endswith("/heartbeat"):
                heartbeat = protocol.decode(body, Heartbeat)
                if heartbeat.checkpoint is None:
                    return response
                self.checkpoint_frames = heartbeat.checkpoint.frames
            self.deliveries[worker] += 1
        return response

    def _carry_report(self, path: str, body: bytes) -> httpx.Response | None:
        try:
            mishap = self.mishaps.popleft()
        except IndexError:
            return self._deliver(path, body)
        if mishap == "drop a report":
            return None
        if mishap == "drop a receipt":
            self._deliver(path, body)
            return None
        self.held_back.append((path, body))
        if mishap == "delay a report":
            return _ACCEPTED  # so that the worker's later reports overtake it
        threading.Thread(target=self._deliver, args=(path, body)).start()  # twice at once, and again later
        return self._deliver(path, body)

    def deliver_held_back(self) -> None:
        while self.held_back:
            self._deliver(*self.held_back.pop())

    def settle(self) -> bool:
        """Send again each report whose fate is unknown. Returns whether all are now acknowledged."""
        self.deliver_held_back()
        for path, body in list(self._unanswered):
            self._deliver(path, body)
        return not self._unanswered

    def _deliver(self, path: str, body: bytes) -> httpx.Response | None:
        self._unanswered.add((path, body))
        response = self._send("POST", path, protocol.MEDIA_TYPE, body)
        if response and response.is_success:
            report = protocol.decode(body, Report)
            report.experience = b""
            self.acknowledged[report.lease] = int(re.findall(r"/runs/(\d+)", path)[0]), report
        if response and response.status_code != 503:
            self._unanswered.discard((path, body))
        return response

    def _send(self, method: str, path: str, kind: str, body: bytes) -> httpx.Response | None:
        try:
            response = self._service.request(method, path, content=body, headers={"Content-Type": kind})
        except httpx.TransportError:
            return None
        self.statuses[response.status_code] += 1
        return response

    def handle_error(self, request: object, client_address: object) -> None:
        """Killed workers leave broken connections."""

    def close(self) -> None:
        self.shutdown()
        self.server_close()
        self._service.close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: FaultyNetwork

    def _carry(self) -> None:
        _, worker, path = self.path.split("/", 2)
        size = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(size)
        kind = self.headers.get("Content-Type", "")
        response = (
            self.server.carry(worker, self.command, f"/{path}", kind, body) if len(body) == size else None
        )
        if response is None:
            self.close_connection = True
            return
        self.send_response_only(response.status_code)
        self.send_header("Content-Length", str(len(response.content)))
        self.end_headers()
        self.wfile.write(response.content)

    do_GET = do_POST = do_PUT = do_DELETE = _carry
