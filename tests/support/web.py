"""A file server on loopback that can be told to misbehave."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


@contextmanager
def serving(handler):
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()


class Site:
    def __init__(self):
        self.files = {}
        self.statuses = []
        """Answers to give before any file."""
        self.cut_after = None
        """Bytes of each answer to send before hanging up."""
        self.ranges = True
        self.requests = []
        self.agents = set()
        self.retry_after = None

    def handler(self):
        site = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                site.requests.append((self.path, self.headers["Range"]))
                data = site.files.get(unquote(self.path[1:]))
                site.agents.add(self.headers["User-Agent"])
                if site.statuses and site.retry_after:
                    self.send_response(site.statuses.pop(0))
                    self.send_header("Retry-After", site.retry_after)
                    return self.end_headers()
                if site.statuses or data is None:
                    return self.send_error(site.statuses.pop(0) if site.statuses else 404)
                start = int(self.headers["Range"][6:-1]) if site.ranges and self.headers["Range"] else 0
                self.send_response(206 if start else 200)
                self.send_header("Content-Length", len(data) - start)
                if start:
                    self.send_header("Content-Range", f"bytes {start}-{len(data) - 1}/{len(data)}")
                self.end_headers()
                self.wfile.write(data[start:][: site.cut_after])

            def log_message(self, *_):
                pass

        return Handler
