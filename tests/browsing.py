"""The map in a browser, as a reader uses it."""

import csv
import io
from pathlib import Path
from urllib.parse import urlencode


def make_map(repo, *args):
    run = repo.run("map", "-o", "../map.html", *args)
    assert run.code == 0, run.err
    return repo.root.parent / "map.html"


class Map:
    def __init__(self, browser, path, fragment, **options):
        self.page = browser.new_page(**{"viewport": {"width": 1600, "height": 900}, **options})
        self.page.set_default_timeout(20_000)
        self.complaints, url = [], path.as_uri()
        self.page.on("pageerror", lambda error: self.complaints.append(error.stack))
        self.page.on("console", lambda message: self.complaints.append(message.text))
        self.page.on("dialog", lambda dialog: (self.complaints.append("a dialog"), dialog.dismiss()))
        self.page.on("request", lambda one: one.url.startswith(url) or self.complaints.append(one.url))
        self.page.goto(f"{url}#{fragment}")
        self.settle()

    def settle(self):
        """A change of the fragment is told to the page in a later task."""
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        self.page.locator("body[aria-busy=false]").wait_for()
        return self

    def go(self, **view):
        self.page.evaluate("(hash) => { location.hash = hash }", urlencode(view))
        return self.settle()

    def reload(self):
        self.page.reload()
        return self.settle()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()
        return self

    def click(self, role, name):
        self.page.get_by_role(role, name=name).first.click()
        return self.settle()

    def search(self, text):
        """The names of the results."""
        self.page.get_by_role("combobox").fill("")
        self.page.locator(".results").wait_for(state="hidden")
        self.page.get_by_role("combobox").fill(text)
        self.page.locator(".results").wait_for()
        return self.texts("[role=option] .name")

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def text(self, selector):
        return " ".join(self.texts(selector))

    def cards(self, selector=""):
        """The rows of each card, by its asset's name."""
        read = "(all) => all.map((c) => [c.dataset.asset, [...c.querySelectorAll('.path')].map((p) => p.textContent)])"
        return {id.partition(":")[2]: rows for id, rows in self.page.locator(f".card{selector}").evaluate_all(read)}

    def export(self, kind):
        with self.page.expect_download() as saved:
            self.click("button", f"Export as {kind}")
        return Path(saved.value.path()).read_bytes().decode("utf-8-sig")

    def table(self):
        return list(csv.DictReader(io.StringIO(self.export("CSV"))))
