"""The status page in headless Chromium.

STILLFRAME_CHROMIUM names the browser, if it is not `chromium` on the PATH. To renew the
picture in the docs, run the first test with STILLFRAME_SCREENSHOT=docs/status.png.
"""

import itertools
import json
import os
import re
import subprocess
import tempfile
from contextlib import closing
from html.parser import HTMLParser
from pathlib import Path
from xml.etree.ElementTree import TreeBuilder

import pytest
from pyarrow import flight

from harness import TIMEOUT, Session, frame, read, serve, sql

OFFLINE = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


class Document(HTMLParser):
    """The browser's own serialization of its DOM, as an element tree."""

    def __init__(self):
        super().__init__()
        self.tree = TreeBuilder()

    def handle_starttag(self, tag, attrs):
        self.tree.start(tag, dict(attrs))
        if tag == "meta":
            self.tree.end(tag)

    def handle_endtag(self, tag):
        self.tree.end(tag)

    def handle_data(self, data):
        self.tree.data(data)


def render(url, *flags):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [os.environ.get("STILLFRAME_CHROMIUM", "chromium"), *OFFLINE, f"--user-data-dir={profile}"]
        command += ["--no-sandbox"] if os.geteuid() == 0 else []
        command += ["--enable-logging=stderr", "--dump-dom", *flags, url]
        browser = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT, check=True)
    assert ":CONSOLE" not in browser.stderr, "the browser refused a part of the page"
    document = Document()
    document.feed(browser.stdout)
    return document.tree.close()


def text(element):
    return " ".join("".join(element.itertext()).split())


def table(page, name):
    header, *rows = ([text(cell) for cell in row] for row in page.findall(f".//*[@id='{name}']//tr"))
    return [dict(zip(header, row, strict=True)) for row in rows]


def boxes(page):
    return page.findall(".//*[@class='graph']/a")


def cache(session, name, plan):
    cached = session.do("cache", plan=plan)["frame"]
    session.do("createView", name=name, frame=cached)
    return cached


def lineage_url(server, session, frame_id):
    (owner,) = (s["id"] for s in session.do("listSessions")["sessions"] if s["calls"] and s["frames"])
    return f"{server.page}/?of={owner}&frame={frame_id}"


@pytest.fixture
def server(tmp_path):
    with serve(tmp_path, "--http", "127.0.0.1:0", "--sample", "--stop-timeout", "0s") as running:
        yield running


def test_the_page_shows_a_server_at_work(server, tmp_path):
    with flight.connect(server.address) as client:
        analyst, exporter, nightly = (Session.open(client) for _ in range(3))
        orders, customers = (
            {"op": "table", "name": f"main.sales.{name}"} for name in ("orders", "customers")
        )
        recent = cache(analyst, "recent_orders", sql("SELECT * FROM o WHERE order_id > 400000", o=orders))
        buyers = cache(analyst, "buyers", sql("SELECT DISTINCT * FROM c", c=customers))
        join = "FROM orders JOIN buyers USING (customer_id)"
        joined = cache(analyst, "sales", sql(join, orders=frame(recent), buyers=frame(buyers)))
        totals = "SELECT customer_id, count(*) AS orders FROM sales GROUP BY ALL"
        loyal = cache(analyst, "per_customer", sql(totals, sales=frame(joined)))
        best = "FROM buyers SEMI JOIN totals USING (customer_id)"
        report = analyst.define(sql(best, totals=frame(loyal), buyers=frame(buyers)))
        analyst.do("unpersist", frame=recent)
        for plan in frame(loyal), frame(loyal), frame(report), frame(buyers):
            analyst.read(plan)
        url = lineage_url(server, analyst, report)

        everything = cache(exporter, "all_orders", orders)
        exporter.upload(exporter.read(sql("FROM c LIMIT 1200", c=customers)))
        export = sql("SELECT * FROM all_orders, range(100) AS copies", all_orders=frame(everything))
        slow = (
            "SELECT order_date, max(hash(order_id, range)) FROM main.sales.orders, range(9000) GROUP BY ALL"
        )
        body = json.dumps({"plan": sql(slow), "progress": True}).encode()
        reader = client.do_get(flight.Ticket(json.dumps(export)), exporter.options)
        reader.read_chunk()
        with closing(client.do_action(("cache", body), nightly.options)) as caching:
            least = 0.3 if "STILLFRAME_SCREENSHOT" in os.environ else 0.01
            next(result for result in caching if json.loads(result.body.to_pybytes())["progress"] >= least)
            picture = Path(os.environ.get("STILLFRAME_SCREENSHOT", tmp_path / "status.png")).resolve()
            page = render(url, f"--screenshot={picture}", "--window-size=1440,792", "--hide-scrollbars")
        reader.cancel()

    assert picture.read_bytes().startswith(b"\x89PNG")
    assert page.find(".//meta[@http-equiv='refresh']") is not None
    assert len(table(page, "sessions")) == 3
    snapshots = {row["Frame"]: row for row in table(page, "snapshots")}
    assert "recent_orders" not in snapshots
    assert [snapshots["buyers"][key] for key in ("Rows", "Reads", "Held in")] == ["50,000", "3", "memory"]
    assert [snapshots["all_orders"][key] for key in ("Rows", "Reads", "Held in")] == [
        "1,000,000",
        "1",
        "file",
    ]
    reading, caching = table(page, "queries")
    assert reading["Query"] == "SELECT * FROM all_orders, range(?) AS copies"
    assert re.fullmatch(r"[1-9][\d,]* rows sent", reading["Progress"])
    assert re.fullmatch(r"[1-9]\d?%", caching["Progress"])

    marks = {
        text(box.find(".//*[@class='op']")): text(box.find(".//*[@class='state']")) for box in boxes(page)
    }
    assert marks["sales"] == marks["buyers"] == "◆ cached"
    assert marks["recent_orders"] == "✕ destroyed"
    assert marks["table"] == ""
    corners = [[int(n) for n in re.findall(r"\d+", box.find("g").get("transform"))] for box in boxes(page)]
    for (x1, y1), (x2, y2) in itertools.combinations(corners, 2):
        assert abs(x1 - x2) > 224 or abs(y1 - y2) > 64, "two boxes overlap"


def test_text_stays_text(server):
    name = '"><img src=x onerror=alert(1)>&amp;'
    path = "/<script>alert(1)<'.csv"
    (server.files / path[1:]).write_text("n\n1\n")
    with flight.connect(server.address) as client:
        session = Session.open(client)
        cached = cache(session, name, sql("FROM t WHERE n<n OR n>n", t=read(path)))
        url = lineage_url(server, session, cached)
        page = render(url + "&session=" + re.search(r"of=(\w+)", url)[1])
        reflected = render(server.page + "/?session=%3Cimg%20src=x%3E&frame=%3Cscript%3E")

    (snapshot,) = table(page, "snapshots")
    assert snapshot["Frame"] == name
    assert table(page, "frames")[0]["Query or source"] == "FROM t WHERE n<n OR n>n"
    assert path in text(boxes(page)[1])
    assert "<img src=x>" in text(reflected.find(".//header"))
    for element in itertools.chain(page.iter(), reflected.iter()):
        assert element.tag not in ("img", "script")
        assert not any(attribute.startswith("on") for attribute in element.attrib)
