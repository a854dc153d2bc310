"""Reports in headless Chromium, at the width of a phone."""

import html
import json
import os
import re
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

BROWSER = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), ""
)
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --no-proxy-server --dump-dom""".split()  # noqa: SIM905
# A report runs no script, so a page around it does the measuring.
FRAMES = """<!doctype html><link rel="icon" href="data:,"><pre></pre>%s<script>
onload = () => document.querySelector("pre").textContent = JSON.stringify(
  [...document.querySelectorAll("iframe")].map(({contentWindow: w, contentDocument: d}) => ({
    overflow: d.documentElement.scrollWidth - d.documentElement.clientWidth,
    pictures: [...d.images].map(image => image.naturalWidth > 0),
    active: d.querySelectorAll("script, iframe, object, embed, form, [onerror]").length,
    fetched: w.performance.getEntriesByType("resource").map(entry => entry.name),
    text: d.body.innerText,
  })));
</script>"""


def opened(pages, profile):
    """What the browser makes of each page, and every path that it asked for."""
    frames = "".join(f'<iframe width="340" src="{path}"></iframe>' for path in pages)
    served, asked = pages | {"/": FRAMES % frames}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(served.get(self.path, "").encode())

    flags = [*FLAGS, "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        command = [BROWSER, *flags, f"--user-data-dir={profile}", url]
        try:
            done = subprocess.run(command, capture_output=True, timeout=120, check=True)
        finally:
            server.shutdown()
    (found,) = re.findall("<pre>(.+?)</pre>", done.stdout.decode())
    return json.loads(html.unescape(found)), asked


@pytest.mark.skipif(not BROWSER, reason="needs Chromium or Chrome on PATH")
def test_on_a_phone_nothing_scrolls_sideways_runs_or_is_fetched(hostile, temporal, tmp_path):
    hostile.prereg("report")
    pages = {
        "/hostile": hostile.read("results/Q/report.html"),
        "/index": hostile.read("results/index.html"),
        "/temporal": temporal.read("results/labels/report.html"),
    }
    seen, asked = opened(pages, tmp_path)
    assert sorted(asked) == ["/", *pages]
    assert [(p["overflow"], p["active"], p["fetched"]) for p in seen] == [(0, 0, [])] * 3
    assert [page["pictures"] for page in seen] == [[True] * 3, [], [True] * 3]
    for page in seen[:2]:
        assert "<script>alert(1)</script> [bold]x[/] $a^b$" in page["text"]
        assert "\\x1b[2J &amp; 日本" in page["text"]
