"""What the tests of pages use."""

import json
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


def script_data(site, track=1):
    text = (site / f"figures/compare-{track}/data.js").read_text("utf-8")
    return json.loads(text.removeprefix("const comparison = ").removesuffix(";\n"))


@contextmanager
def static_host(folder):
    """The address of a host of `folder` that lists no folders, and allows no inline script or style."""

    class Handler(SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=folder)

        def list_directory(self, path):
            self.send_error(404)

        def end_headers(self):
            self.send_header("Content-Security-Policy", "default-src 'self'; img-src 'self' data:")
            super().end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
