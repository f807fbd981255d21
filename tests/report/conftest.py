"""Reports, open in headless Chromium."""

import base64
import json
import re
import shutil

import pytest

from rjacgh import report


class Page:
    def __init__(self, driver, path, width):
        self.driver = driver
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        driver.get_log("performance")
        driver.get(path.as_uri())
        self.until("document.body.dataset.ready")

    def value(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def until(self, expression):
        from selenium.webdriver.support.wait import WebDriverWait

        WebDriverWait(self.driver, 60, 0.05).until(lambda _: self.value(expression))

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def press(self, box, text):
        self.driver.find_element("xpath", f"//*[@id='{box}']//button[.='{text}']").click()

    def column(self, box, number):
        cells = f"document.querySelectorAll('#{box} td:nth-child({number})')"
        return self.value(f"[...{cells}].map(cell => cell.textContent)")

    def lines(self, box="opening"):
        """The text of each topic in a list of findings."""
        rows = f"[...document.querySelectorAll('#{box} div')]"
        return dict(self.value(f"{rows}.map(row => [...row.children].map(c => c.textContent))"))

    def trace(self, name, box="genome"):
        data = f"document.querySelector('#{box} .plot').data"
        found = f"{data}.filter(t => t.name == '{name}').map(t => [t.x, t.y, t.text])"
        return self.value(found)[0]

    def printed_pages(self):
        text = self.driver.execute_cdp_cmd("Page.printToPDF", {"preferCSSPageSize": True})["data"]
        return len(re.findall(rb"/Type\s*/Page\b", base64.b64decode(text)))

    def view(self, box="genome"):
        return self.value(f"document.querySelector('#{box} .plot').layout.xaxis.range")

    def traces(self):
        return self.value(
            "document.querySelector('#genome .plot').data.map(t => t.type == 'heatmap' "
            "? {mode: 'density'} : {mode: t.mode, x: t.x, y: t.y, axis: t.yaxis})"
        )


@pytest.fixture(scope="package")
def driver():
    webdriver = pytest.importorskip("selenium.webdriver")
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    # Chromium's sandbox does not start as root, which is how containers run tests.
    for flag in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--disable-gpu"):
        options.add_argument(flag)
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


@pytest.fixture
def show(driver, tmp_path):
    """Opens a report, and checks afterwards that it logged no error and asked for nothing."""
    path = tmp_path / "report.html"
    pytest.importorskip("plotly")
    yield lambda fits, width=1280, **options: Page(
        driver, report.write_report(fits, path, **options), width
    )
    assert [line for line in driver.get_log("browser") if line["level"] == "SEVERE"] == []
    events = [json.loads(line["message"])["message"] for line in driver.get_log("performance")]
    asked = {
        event["params"]["request"]["url"]
        for event in events
        if event["method"] == "Network.requestWillBeSent"
    }
    assert {url for url in asked if not url.startswith(("data:", "blob:"))} == {path.as_uri()}
