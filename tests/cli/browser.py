"""Headless Chromium, for the tests of pages."""
import contextlib
import json
import os
import pathlib
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

FLAGS = """--headless --remote-debugging-pipe --disable-gpu --hide-scrollbars --no-first-run
    --disable-background-networking --disable-component-update --disable-sync --disable-extensions
    --disable-crash-reporter --no-proxy-server""".split() + ["--host-resolver-rules=MAP * ~NOTFOUND"]


class Browser:
    """Speaks the DevTools protocol over a pair of pipes, so no port is opened."""

    def __init__(self, profile: str) -> None:
        # Chromium has no sandbox for root, and refuses to start unless that is acknowledged.
        flags = FLAGS + [f"--user-data-dir={profile}"] + ["--no-sandbox"] * (os.geteuid() == 0)
        self.process: Any = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *flags],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={**os.environ, "HOME": profile})
        self.unread = b""
        self.events: list[Any] = []
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Network", "Log", "Runtime"):
            self.call(domain + ".enable")

    def receive(self) -> Any:
        while b"\0" not in self.unread:
            self.unread += self.process.stdout.read1() or sys.exit("Chromium has gone")
        message, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method: str, **params: Any) -> Any:
        request = {"id": 1, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while "id" not in (reply := self.receive()):
            pass
        return reply["result"] if "result" in reply else sys.exit(f"{method}: {reply}")

    def heard(self, method: str) -> list[Any]:
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, page: pathlib.Path, width: int = 920, scheme: str = "light") -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=700, deviceScaleFactor=1,
                  mobile=width < 500)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.events.clear()
        self.call("Page.navigate", url=page.resolve().as_uri())
        while not self.heard("Page.loadEventFired"):
            self.receive()

    def evaluate(self, script: str) -> Any:
        reply = self.call("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)
        return sys.exit(f"{script}: {reply}") if "exceptionDetails" in reply else reply["result"].get("value")

    def wait_for(self, condition: str) -> None:
        """Returns once a change of the page has made the condition true."""
        self.evaluate(f"""new Promise(done => {{
            const check = () => ({condition}) && done();
            new MutationObserver(check).observe(document, {{subtree: true, childList: true}});
            check();
        }})""")

    def click(self, x: float, y: float) -> None:
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def complaints(self) -> list[str]:
        return [*(f"the browser says: {said['entry']['text']}" for said in self.heard("Log.entryAdded")),
                *(f"a script fails: {thrown['exceptionDetails']}" for thrown in self.heard("Runtime.exceptionThrown"))]

    def close(self) -> None:
        self.process.stdin.close()
        self.process.wait()


@contextlib.contextmanager
def started() -> Iterator[Browser]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        browser = Browser(profile)
        try:
            yield browser
        finally:
            browser.close()
