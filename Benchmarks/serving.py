"""`blerig serve` with many open pages, and with a year of results."""

import asyncio
import re
import shutil
import socket
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import history
from accuracy import errors_of, timed_run
from harness import BLERIG, ROOT, Row, percentile
from playwright.sync_api import sync_playwright
from served import Server

PAGES, STALLED, ROUNDS = 50, 10, 3
# That of web/static/app.js.
REFRESH_PAUSE = 0.5


def request(server, path):
    return f"GET {path} HTTP/1.0\r\nHost: localhost\r\nAuthorization: Bearer {server.token}\r\n\r\n".encode()


def peak_megabytes(server):
    return (
        int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1])
        * 1024
        / 1e6
    )


async def page(server, delays):
    """Does what the page's script does: it reads the events, and fetches the matrix when that may have changed."""
    changed = asyncio.Event()

    async def refresh():
        while await changed.wait():
            changed.clear()
            reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
            writer.write(request(server, "/view/runs/last"))
            await reader.read()
            writer.close()
            await asyncio.sleep(REFRESH_PAUSE)

    refreshing = asyncio.create_task(refresh())
    reader, writer = await asyncio.open_connection("127.0.0.1", server.port, limit=1 << 20)
    writer.write(request(server, "/api/v1/events"))
    try:
        while True:
            event = await reader.readuntil(b"\n\n")
            now = time.time_ns()
            if event.startswith(b"event: status"):
                changed.set()
            delays += [(now - int(stamp)) / 1e6 for stamp in set(re.findall(rb"\b\d{19}\b", event))]
    finally:
        refreshing.cancel()
        writer.close()


async def watched_run(server, command, folder):
    """Gives the run's errors, and for each reading page the delay of each of the phone's lines."""
    delays = [[] for _ in range(PAGES - STALLED)]
    pages = [asyncio.create_task(page(server, own)) for own in delays]
    with ExitStack() as stack:
        for _ in range(STALLED):
            stalled = stack.enter_context(socket.socket())
            stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            stalled.connect(("127.0.0.1", server.port))
            stalled.sendall(request(server, "/api/v1/events"))
        pool = stack.enter_context(ThreadPoolExecutor())
        errors = await asyncio.wrap_future(pool.submit(errors_of, command, folder, 0))
    if any(task.done() for task in pages):
        sys.exit("a page that kept reading lost its stream")
    return errors, delays


def many_pages(folder):
    """The run of the part `error`, in turn with no server and with all the pages open."""
    alone, watched, delays, peak = [], [], [], 0
    command = timed_run(folder, 0)
    for _ in range(ROUNDS):
        shutil.rmtree(folder / "results", ignore_errors=True)
        alone += errors_of(command, folder, 0)
        shutil.rmtree(folder / "results")
        with Server(folder, "--rig", "rig.json", program=BLERIG) as server:
            errors, by_page = asyncio.run(watched_run(server, command, folder))
            peak = max(peak, peak_megabytes(server))
        if min(map(len, by_page)) < 0.9 * len(errors):
            sys.exit(f"a page was told of only {min(map(len, by_page))} of {len(errors)} lines")
        watched += errors
        delays += [delay for own in by_page for delay in own]
    median = percentile(delays, 0.5)
    figure = f"{median:.0f} ms (p99 {percentile(delays, 0.99):.0f}, of {len(delays):,})"
    yield Row(f"Log line to page, {PAGES} pages, {STALLED} stalled, median", figure, "100 ms", median <= 100)
    yield Row("The server's peak resident memory", f"{peak:.0f} MB", "100 MB", peak < 100)
    for name, share, allowance in [("median", 0.5, 0.05), ("p99", 0.99, 0.5)]:
        before, after = percentile(alone, share), percentile(watched, share)
        figure = f"{after:.3f} ms ({before:.3f} with no server)"
        yield Row(
            f"Error of a time meanwhile, {name}", figure, f"{allowance} ms more", after <= before + allowance
        )


def first_page(folder):
    """From asking for the page until Chromium has drawn the last run's matrix. Each try has a new server."""
    history.fill(folder / "results")
    seconds, peak = [], 0
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(5):
            with Server(folder, "--rig", ROOT / "rigs/simulated.yaml", program=BLERIG) as server:
                tab = browser.new_page()
                tab.goto(server.link)
                tab.wait_for_function("() => document.querySelector('.matrix .cell')")
                drawn = "() => new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"
                seconds.append(tab.evaluate(drawn) / 1e3)
                tab.close()
                peak = max(peak, peak_megabytes(server))
        with Server(folder, "--rig", ROOT / "rigs/simulated.yaml", program=BLERIG) as server:
            for path in ["runs", "trends", "runs/last/exports/html"]:
                start, reply = time.monotonic(), server.ask("GET", f"/api/v1/{path}")
                if reply.status != 200:
                    sys.exit(reply.text)
                yield Row(f"/api/v1/{path}", f"{time.monotonic() - start:.2f} s")
            peak = max(peak, peak_megabytes(server))
    median = statistics.median(seconds)
    yield Row(
        "The first page, with a year of results",
        f"{median:.2f} s (worst {max(seconds):.2f})",
        "1 s",
        median < 1,
    )
    yield Row("The server's peak resident memory", f"{peak:.0f} MB", "100 MB", peak < 100)
