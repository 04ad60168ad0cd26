"""The HTML report, in a real browser."""

import pytest

from fleet.chromium import PROGRAM, Chromium

NAMES = "#runs .name b"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not PROGRAM:
        pytest.skip("chromium is not on PATH (apt-get install chromium)")
    chromium = Chromium(tmp_path_factory.mktemp("chromium"))
    yield chromium
    chromium.close()


@pytest.fixture
def show(browser, scene):
    def shown(run, fragment=""):
        scene.write({"/page.html": run.out})
        browser.open(scene.path("/page.html"), fragment)
        return browser

    yield shown
    assert not browser.seen("Runtime.exceptionThrown")
    assert not browser.seen("Log.entryAdded")  # where a breach of the content policy goes
    assert len(browser.seen("Network.requestWillBeSent")) == 1


def names(page):
    return [name.rpartition("/")[2] for name in page.texts(NAMES)]


def test_overview_filters_findings_and_exceptions(estate, show):
    estate.extend_policy(
        exceptions=[
            estate.exception("2027-01-01", repo="example.com/acme/good"),
            estate.exception("2026-06-03", repo="example.com/acme/trial"),
            estate.exception("2026-05-31", repo="example.com/acme/bad"),
        ]
    )
    estate.add("good", estate.GOOD)
    estate.add("bad", estate.BAD)
    estate.add("trial", estate.BAD)
    estate.add("client-x", estate.GOOD)
    estate.add("typo", {".enforce.yaml": "["})
    run = estate.run("--format", "html")
    page = show(run)
    assert page.texts("#outcomes b") == ["2", "1", "1", "1", "0"]
    assert page.texts("#matrix tbody tr") == [
        "memory-off 50% pass 1 fail of 4",
        "client-secrets 0% pass 1 fail of 1",
    ]
    assert page.texts("#exceptions td:nth-child(-n+2)") == [
        "2026-05-31 1 day ago", "expired",
        "2026-06-03 in 2 days", "expiring",
        "2027-01-01 in 214 days", "unused",
    ]  # fmt: skip
    assert names(page) == ["typo", "bad", "client-x", "trial", "good"]

    page.click("#matrix button")
    assert (names(page), page.texts(".finding")) == (["bad"], [])
    page.click("#runs summary")
    (finding,) = page.texts(".finding.fail")
    assert "auto memory is on at: .claude/settings.json:2" in finding
    assert "(enforce --fix)" in finding
    page.click("#outcomes .error")
    assert names(page) == ["typo"]
    page.click("#exceptions tr:nth-child(2) button")
    assert names(page) == ["trial"]
    page.click("#clear")
    page.choose("#tag", "client")
    assert names(page) == ["client-x"]
    page.type("#search", "GOOD")
    assert page.texts("#runs") == ["Nothing matches these filters."]
    page.choose("#tag", "")
    assert names(page) == ["good"]
    assert names(show(run, "#status=waived")) == ["trial"]


def test_hostile_text_is_shown_as_text(estate, scene, show):
    estate.extend_policy(exceptions=[estate.exception("2026-01-01")])
    estate.add("bad", estate.BAD)
    data = estate.run("--format", "json").data
    text = '</script><script>alert(1)</script><img src=x onerror="alert(1)"><!--$data'
    (run,) = data["runs"]
    run.update(repository=text, path=text, machine=text, tags=[text], warnings=[text])
    run["policy"][0]["source"] = text
    run["results"][0].update(rule=text, tool=text, message=text, why=text, limits=[text])
    run["exceptions"][0].update(rule=text, owner=text, reason=text, ticket=text)
    data["runs"].append(run | {"repository": "a\x1b[2J\u202eb"})
    scene.write({"/in.json": data})
    page = show(scene.run("report", "in.json", "--format", "html", cwd="/"))
    assert page.texts(NAMES) == [text, r"a\u001b[2J\u202eb"]
    assert page.texts("#matrix thead th") == ["Rule", text]
    assert page.texts("#exceptions td:nth-child(4)") == [text]
    assert page.evaluate("document.querySelectorAll('img, script').length") == 2


def test_ten_thousand_repositories(estate, scene, show):
    estate.add("bad", estate.BAD)
    estate.add("good", estate.GOOD)
    data = estate.run("--format", "json").data
    data["runs"] = [data["runs"][n > 0] | {"repository": f"r{n:04}"} for n in range(10_000)]
    scene.write({"/in.json": data})
    page = show(scene.run("report", "in.json", "--format", "html", cwd="/"))
    assert page.texts("#matrix button") == ["99% pass 1 fail of 10,000"]
    assert page.evaluate("document.querySelectorAll('*').length") < 2000
    page.click("#next")
    assert (names(page)[0], page.texts("#page")) == ("r0025", ["Page 2 of 400"])
    page.type("#search", "r9876")
    assert (names(page), page.texts("#count")) == (["r9876"], ["1 of 10,000"])
