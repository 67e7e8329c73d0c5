"""browse.py [--pictures] PAGE...: opens each page in headless Chromium, as a phone and as a desktop.

It leaves the text that a reader sees in PAGE.txt, and with --pictures a PNG file for each view.
It prints each fault, and then exits with 1.
"""
import base64
import json
import os
import pathlib
import subprocess
import sys
import tempfile
from typing import Any

VIEWS = {"phone": (360, "dark"), "desktop": (920, "light")}
FLAGS = """--headless --remote-debugging-pipe --disable-gpu --hide-scrollbars --no-first-run
    --disable-background-networking --disable-component-update --disable-sync --disable-extensions
    --disable-crash-reporter --no-proxy-server""".split() + ["--host-resolver-rules=MAP * ~NOTFOUND"]

INSPECTION = """(() => {
    const faults = [], all = selector => [...document.querySelectorAll(selector)];
    all("details").forEach(folded => folded.open = true);
    if (document.documentElement.scrollWidth > WIDTH) faults.push("the page overflows");
    for (const stray of all("b, script, img, iframe, a")) faults.push("there is an element " + stray.tagName);
    for (const chart of all("figure")) {
        const labels = [...chart.querySelectorAll("text")]
            .map(text => [text.textContent, text.getBoundingClientRect()]);
        labels.forEach(([text, box], i) => {
            if (box.left < 0 || box.right > WIDTH) faults.push(`the label ${text} is cut off`);
            for (const [other, next] of labels.slice(i + 1))
                if (box.left < next.right && next.left < box.right &&
                    box.top + 2 < next.bottom && next.top + 2 < box.bottom)
                    faults.push(`the labels ${text} and ${other} overlap`);
        });
        if (![...chart.querySelectorAll("path")].some(path => path.getAttribute("d")))
            faults.push("a chart is empty");
    }
    const text = document.body.innerText;
    all("details").forEach(folded => folded.open = false);
    return {faults, text, height: document.documentElement.scrollHeight};
})()"""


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
        for domain in ("Page", "Network", "Log"):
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

    def close(self) -> None:
        self.process.stdin.close()
        self.process.wait()


def inspect(browser: Browser, page: pathlib.Path, view: str, pictures: bool) -> list[str]:
    width, scheme = VIEWS[view]
    browser.call("Emulation.setDeviceMetricsOverride", width=width, height=600, deviceScaleFactor=1,
                 mobile=view == "phone")
    browser.call("Emulation.setEmulatedMedia",
                 features=[{"name": "prefers-color-scheme", "value": scheme}])
    browser.events.clear()
    browser.call("Page.navigate", url=page.as_uri())
    while not browser.heard("Page.loadEventFired"):
        browser.receive()
    script = INSPECTION.replace("WIDTH", str(width))
    seen = browser.call("Runtime.evaluate", expression=script, returnByValue=True)["result"]["value"]
    pathlib.Path(f"{page}.txt").write_text(seen["text"], encoding="utf-8")
    if pictures:
        whole = {"x": 0, "y": 0, "width": width, "height": seen["height"], "scale": 1}
        picture = browser.call("Page.captureScreenshot", clip=whole, captureBeyondViewport=True)
        pathlib.Path(f"{page}.{view}.png").write_bytes(base64.b64decode(picture["data"]))
    urls = [sent["request"]["url"] for sent in browser.heard("Network.requestWillBeSent")]
    return [*seen["faults"], *(f"it asks for {url}" for url in urls if url not in (page.as_uri(), "data:,")),
            *(f"the browser says: {said['entry']['text']}" for said in browser.heard("Log.entryAdded"))]


def main() -> None:
    pages = [pathlib.Path(word).resolve() for word in sys.argv[1:] if word != "--pictures"]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        browser = Browser(profile)
        try:
            faults = [f"{page} on a {view}: {fault}" for page in pages for view in VIEWS
                      for fault in inspect(browser, page, view, "--pictures" in sys.argv)]
        finally:
            browser.close()
    sys.exit("\n".join(faults) or 0)


main()
