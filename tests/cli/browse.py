"""browse.py [--pictures] PAGE...: opens each page in headless Chromium, as a phone and as a desktop.

It leaves the text that a reader sees in PAGE.txt, and with --pictures a PNG file for each view.
It prints each fault, and then exits with 1.
"""
import base64
import pathlib
import sys

from browser import Browser, started

VIEWS = {"phone": (360, "dark"), "desktop": (920, "light")}

INSPECTION = """(() => {
    const faults = [], all = selector => [...document.querySelectorAll(selector)];
    all("details").forEach(folded => folded.open = true);
    if (document.documentElement.scrollWidth > WIDTH) faults.push("the page overflows");
    for (const stray of all("b, img, iframe, a, main script:not(#trials)"))
        faults.push("there is an element " + stray.tagName);
    for (const chart of all("figure")) {
        const labels = [...chart.querySelectorAll("text")]
            .map(text => [text.textContent, text.getBoundingClientRect()]).filter(([, box]) => box.width > 0);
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
    for (const chart of all("figure > div:last-child, canvas"))
        if (chart.role !== "img" || chart.ariaLabel.length < 20) faults.push("a chart has no text alternative");
    for (const cell of all(".trials td"))
        if (WIDTH < 500 && cell.getBoundingClientRect().right > WIDTH) faults.push("a trial is off the screen");
    for (const cell of all("td:not(.long), th:not(.long)"))
        for (const node of [...cell.childNodes].filter(node => node.nodeType === Node.TEXT_NODE))
            for (const word of node.data.matchAll(/[a-z]+/gi)) {
                const range = new Range();
                range.setStart(node, word.index);
                range.setEnd(node, word.index + word[0].length);
                if (range.getClientRects().length > 1) faults.push(`the word ${word[0]} is broken`);
            }
    const text = document.body.innerText;
    all("details").forEach(folded => folded.open = false);
    return {faults, text, height: document.documentElement.scrollHeight};
})()"""


def inspect(browser: Browser, page: pathlib.Path, view: str, pictures: bool) -> list[str]:
    width, scheme = VIEWS[view]
    browser.open(page, width, scheme)
    script = INSPECTION.replace("WIDTH", str(width))
    seen = browser.evaluate(script)
    pathlib.Path(f"{page}.txt").write_text(seen["text"], encoding="utf-8")
    if pictures:
        whole = {"x": 0, "y": 0, "width": width, "height": seen["height"], "scale": 1}
        picture = browser.call("Page.captureScreenshot", clip=whole, captureBeyondViewport=True)
        pathlib.Path(f"{page}.{view}.png").write_bytes(base64.b64decode(picture["data"]))
    urls = [sent["request"]["url"] for sent in browser.heard("Network.requestWillBeSent")]
    return [*seen["faults"], *(f"it asks for {url}" for url in urls if url not in (page.as_uri(), "data:,")),
            *browser.complaints()]


def main() -> None:
    pages = [pathlib.Path(word).resolve() for word in sys.argv[1:] if word != "--pictures"]
    with started() as browser:
        faults = [f"{page} on a {view}: {fault}" for page in pages for view in VIEWS
                  for fault in inspect(browser, page, view, "--pictures" in sys.argv)]
    sys.exit("\n".join(faults) or 0)


main()
