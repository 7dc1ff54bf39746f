"""The page, in a real browser."""

import json
import os
import shutil
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

from commands import run

DOG = "Ein Hund läuft."


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium")
    if not path:
        assert not os.environ.get("CI"), "CI must have chromium"
        pytest.skip("apt-get install chromium")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser, url):
    """At a phone's width. It must load nothing from elsewhere, and raise no error."""
    faults = []
    permissions = ["clipboard-read", "clipboard-write"]
    size = {"width": 360, "height": 740}
    with browser.new_context(base_url=url, viewport=size, permissions=permissions) as context:
        context.route(
            lambda address: not address.startswith(url + "/"),
            lambda route: (faults.append(route.request.url), route.abort()),
        )
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        yield page
    assert not faults


def enter(page, text):
    page.goto("/")
    page.get_by_role("radiogroup", name="Tense").wait_for()
    page.get_by_label("German").fill(text)
    page.locator(".word").first.wait_for()


def tab_to(page, target):
    for _ in range(20):
        if target.evaluate("each => each === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail("Tab does not reach it")


def copied(page, button):
    expect(page.locator("#output")).to_have_attribute("aria-busy", "false")
    page.get_by_role("button", name=button).press("Enter")
    return page.evaluate("navigator.clipboard.readText()")


def output_of(command, folder):
    """A real shell reads the command, and our quicker way of starting lasyn runs it."""
    recorder = "lasyn() { cat > in; printf '%s\\0' \"$@\"; }; "
    argv = subprocess.check_output(["bash", "-c", recorder + command], cwd=folder, text=True)
    return run("lasyn", *argv.split("\0")[:-1], stdin=(folder / "in").read_bytes()).out


def test_steering_by_keyboard(page, tmp_path):
    enter(page, "Ein Mann trägt einen Hut.")
    words, free = page.locator(".word > :first-child"), "a man is wearing a hat ."
    expect(words).to_have_text(free.split())
    expect(page.locator(".word small")).to_have_text(["DT", "NN", "VBZ", "VBG", "DT", "NN", "."])

    tab_to(page, page.get_by_role("radiogroup", name="Tense").get_by_label("any"))
    page.keyboard.press("ArrowRight")
    expect(page.get_by_label("past")).to_be_checked()
    expect(page.get_by_text("Changed as asked", exact=True)).to_be_visible()
    expect(page.locator("#lines del").first).to_have_text("is")
    assert page.locator("mark").all_inner_texts() in (["was"], ["wore"])
    page.keyboard.press("ArrowLeft")
    expect(words).to_have_text(free.split())

    page.get_by_label("German").fill(DOG)
    expect(words).to_have_text(["a", "dog", "runs", "."])
    tab_to(page, page.locator(".word").first)
    for key in ("ArrowRight", "ArrowRight", "Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#lines del")).to_have_text("runs")
    expect(page.locator(".word").first).to_be_focused()
    translation = copied(page, "Copy translation")
    assert "dog" in translation
    assert "runs" not in translation
    assert output_of(copied(page, "Copy command"), tmp_path) == translation + "\n"

    page.get_by_role("button", name="Undo: Ban “runs”").press("Enter")
    page.get_by_role("radiogroup", name="Variants").get_by_label("3").check()
    expect(page.get_by_role("toolbar")).to_have_count(3)


def test_what_cannot_be_done_is_said(page):
    enter(page, DOG)
    page.get_by_label("Tag pattern").fill("VBM")
    page.keyboard.press("Enter")
    expect(page.locator("#output .failed:visible")).to_contain_text("unknown tag VBM")
    page.get_by_label("Tag pattern").fill("")
    page.get_by_label("German").fill("Ein Mann schläft.")
    page.get_by_label("passive").check()
    expect(page.locator("#output .failed:visible")).to_contain_text("Could not do that")


def test_text_stays_text_in_the_page_and_in_the_command(page, tmp_path):
    line = '-n <img src=x> Ein Mann\'s "Hut" $(touch made) `touch made` \\n %s !! ' + "ab" * 30
    enter(page, f"{line}\n\n{DOG}")
    assert not page.locator("main img").count()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    command, translation = copied(page, "Copy command"), copied(page, "Copy translation")
    assert output_of(command, tmp_path) == translation + "\n"
    assert (tmp_path / "in").read_text("utf-8") == f"{line}\n\n{DOG}\n"

    # A kept word binds only its own line.
    page.locator(".line").last.get_by_role("button", name="dog").click()
    page.get_by_role("button", name="Keep", exact=True).click()
    expect(page.locator(".line").last).to_contain_text("No change was needed")
    rows = map(json.loads, output_of(copied(page, "Copy command"), tmp_path).splitlines())
    assert [(row["source"], row.get("require")) for row in rows] == [
        (line, None),
        ("", None),
        (DOG, ["dog"]),
    ]
    assert not (tmp_path / "made").exists()


def test_the_openapi_page_needs_no_other_site(page):
    page.goto("/docs")
    page.get_by_text("/translate").first.click()
    expect(page.get_by_text("The queue is full.")).to_be_visible()
    assert not page.locator(".errors-wrapper").count()
