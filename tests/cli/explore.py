"""explore.py ended|live FOLDER: uses the report of one of pages_test.c's runs, with a mouse and a keyboard."""
import csv
import pathlib
import shlex
import sys
import time
import urllib.parse

from browser import started

MARKUP = "</script><b>"
ROWS = "[...document.querySelectorAll('.trials tbody tr')]"
TEXT = "document.querySelector('main').innerText"


def table(folder, name):
    with open(folder / name, encoding="utf-8") as file:
        return list(csv.DictReader(file))


def listed_ids(browser):
    return browser.evaluate(f"{ROWS}.map(row => row.cells[0].textContent)")


def click(browser, element, place="[box.width / 2, box.height / 2]"):
    """`place` is in pixels from the element's corner, and may use `it` and its `box`."""
    browser.click(*browser.evaluate(f"""(() => {{
        const it = {element};
        document.querySelector("dialog").close();
        it.scrollIntoView({{block: "center", inline: "center"}});
        const box = it.getBoundingClientRect(), [x, y] = {place};
        return [box.left + x, box.top + y];
    }})()"""))


def picked(browser):
    return browser.evaluate("""(() => {
        const panel = document.querySelector("dialog[open]"), all = tag => [...panel.querySelectorAll(tag)];
        return {...Object.fromEntries(all("tr").map(row => [...row.cells].map(cell => cell.textContent))),
                id: panel.querySelector("strong").textContent.split(" ")[1], text: panel.innerText,
                command: panel.querySelector("pre").textContent, links: all("a").map(link => link.href)};
    })()""")


def type_filter(browser, text, status):
    browser.evaluate("document.querySelector('input[type=search]').select()")
    browser.call("Input.insertText", text=text)
    browser.wait_for(f"document.querySelector('[role=status]').textContent.startsWith({status!r})")


def pick_on_the_front(browser, folder):
    members = table(folder, "front.csv")
    # The member with the most `up` has the most `down` too, and so lies in the corner.
    member = max(members, key=lambda row: float(row["up"]))
    click(browser, "document.querySelector('.frame > svg')", "[box.width - 1, 1]")
    trial = picked(browser)
    assert len(member) == 7 and len(member["x"].split()) == 9
    assert {name: trial[name] for name in member} == member, (trial, member)
    assert trial["note"] == MARKUP
    assert shlex.split(trial["command"]) == ["quadlink", "eval", str(folder.resolve()), member["id"]]
    [link] = trial["links"]
    assert pathlib.Path(urllib.parse.unquote(urllib.parse.urlparse(link).path)).read_text() == member["id"] + "\n"


def pick_elsewhere(browser):
    click(browser, "document.querySelector('path.red.apart[data-trials], path.red[data-trials]')")
    assert picked(browser)["id"] == "3" and MARKUP in picked(browser)["text"]
    for canvas, dataset, point in ((".slices canvas", 1, 1), (".axes canvas", 3, 6)):
        click(browser, f"document.querySelector('{canvas}')",
              f"(({{x, y}}) => [x, y])(Chart.getChart(it).getDatasetMeta({dataset}).data[{point}])")
        assert "Parameters" in picked(browser)["text"]
    click(browser, f"{ROWS}[4].cells[0]")
    assert picked(browser)["id"] == listed_ids(browser)[4]


def sort_and_filter(browser, folder):
    rows = table(folder, "evaluations.csv")
    wanted = [row for row in rows if int(row["n"]) >= 50 and row["kind"] == "a"]
    assert 1 < len(wanted) <= 15
    type_filter(browser, "n >= 50, kind=a", f"{len(wanted)} of 30 pass")
    for reverse in (False, True):
        click(browser, "document.querySelector('.trials th button')")
        assert listed_ids(browser) == sorted((row["id"] for row in wanted), key=int, reverse=reverse)
    type_filter(browser, "failed", "1 of 30 pass")
    assert listed_ids(browser) == ["3"]
    feasible = [row for row in rows if row["load"] and float(row["load"]) <= 80]
    type_filter(browser, "feasible", f"{len(feasible)} of 30 pass")
    type_filter(browser, "m < 3", "No column is named “m”")


def ended(browser, folder):
    browser.open(folder / "report.html")
    assert browser.evaluate("""[...document.querySelectorAll(".slices canvas")].map(Chart.getChart).every(
        ({data, scales: {x}}) => data.datasets.flatMap(set => set.data).every(at => x.min <= at.x && at.x <= x.max))""")
    pick_on_the_front(browser, folder)
    pick_elsewhere(browser)
    sort_and_filter(browser, folder)
    assert browser.evaluate("document.querySelectorAll('b').length") == 0
    assert not browser.complaints(), browser.complaints()

    browser.call("Emulation.setScriptExecutionDisabled", value=True)
    browser.open(folder / "report.html")
    text = browser.evaluate(TEXT)
    assert "load\tx\tn\tkind" in text
    assert all(f"\n{row['id']}\t{row['up']}\t" in text for row in table(folder, "front.csv"))


def live(browser, folder):
    page = folder / "report.html"
    while not page.exists() or "Running now" not in page.read_text(encoding="utf-8"):
        time.sleep(0.05)
    browser.open(page)
    browser.wait_for(f"{ROWS}.length === 3")
    assert "The run is still going" in browser.evaluate(TEXT) and "3 of 9" in browser.evaluate(TEXT)
    type_filter(browser, "id != 1", "2 of 3 pass")
    pathlib.Path("3").write_text("\n")
    browser.wait_for(f"{ROWS}.length === 5")
    assert "6 of 9" in browser.evaluate(TEXT)
    assert browser.evaluate("document.activeElement.value") == "id != 1"
    pathlib.Path("6").write_text("\n")
    browser.wait_for(f"{TEXT}.includes('The search ended')")
    assert len(listed_ids(browser)) == 8 and "still going" not in browser.evaluate(TEXT)
    assert not browser.complaints(), browser.complaints()


with started() as chromium:
    {"ended": ended, "live": live}[sys.argv[1]](chromium, pathlib.Path(sys.argv[2]))
