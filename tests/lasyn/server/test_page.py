"""The page, in a real browser."""

import json
import os
import re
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
    settled(page)


def settled(page):
    expect(page.locator("#output")).to_have_attribute("aria-busy", "false")


def tab_to(page, target):
    for _ in range(20):
        if target.evaluate("each => each === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail("Tab does not reach it")


def choose(page, word, wish, line=0):
    page.locator(".line").nth(line).get_by_text(word, exact=True).first.click()
    page.get_by_role("button", name=wish, exact=True).click()
    expect(page.get_by_role("button", name=f"Undo: {wish} “{word}”")).to_be_visible()
    settled(page)


def set_pattern(page, pattern):
    page.get_by_label("Tag pattern").fill(pattern)
    page.keyboard.press("Enter")
    settled(page)


def copied(page, button):
    settled(page)
    page.get_by_role("button", name=button).press("Enter")
    return page.evaluate("navigator.clipboard.readText()")


def output_of(command, folder):
    """A real shell reads the command, and our quicker way of starting lasyn runs each call."""
    recorder = """lasyn() {
        call=$(ls | grep -c '^argv'); printf '%s\\0' "$@" > argv$call; cat > in$call
        case "$*" in */dev/fd/3*) cat /dev/fd/3 > source$call; esac
    }; """
    for each in folder.iterdir():
        each.unlink()
    subprocess.run(["sh", "-c", recorder + command], cwd=folder, check=True)
    printed = ""
    for call, file in enumerate(sorted(folder.glob("argv*"))):
        argv = file.read_text("utf-8").replace("/dev/fd/3", str(folder / f"source{call}"))
        stdin = (folder / f"in{call}").read_bytes()
        printed += run("lasyn", *argv.split("\0")[:-1], stdin=stdin).out
    return printed


def hold(page):
    """From now on, the page's requests to translate wait in the returned list."""
    held = []
    page.route("**/translate", lambda route: held.append(route))
    return held


def release(page, held):
    while not held:
        page.wait_for_timeout(20)
    held.pop().continue_()
    settled(page)


def test_steering_by_keyboard(page, tmp_path):
    enter(page, "Ein Mann trägt einen Hut.")
    words, free = page.locator(".word"), "a man is wearing a hat ."
    expect(words).to_have_text(free.split())
    drawn = words.evaluate_all("all => all.map(x => getComputedStyle(x, '::after').content)")
    assert list(map(json.loads, drawn)) == ["DT", "NN", "VBZ", "VBG", "DT", "NN", "."]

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
    tab_to(page, words.first)
    for key in ("ArrowRight", "ArrowRight", "Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#lines del")).to_have_text("runs")
    expect(words.first).to_be_focused()
    translation = copied(page, "Copy translation")
    assert "dog" in translation
    assert "runs" not in translation
    assert output_of(copied(page, "Copy command"), tmp_path) == translation + "\n"
    page.get_by_role("button", name="Undo: Ban “runs”").press("Enter")
    expect(words).to_have_text(["a", "dog", "runs", "."])


def test_a_failed_sentence_is_marked_and_the_other_controls_are_met(page):
    enter(page, "Ein Hund jagt eine Katze. Ein Mann schläft.")
    page.get_by_label("past").check()
    page.get_by_label("passive").check()
    settled(page)
    assert re.fullmatch(r"a cat was .* a man was sleeping\.", page.locator(".words").inner_text())
    expect(page.locator(".unmet")).to_have_text(["a", "man", "was", "sleeping", "."])
    expect(page.locator("#lines .failed")).to_have_text(
        re.compile("^Could not make the voice passive in “a man was sleeping.”")
    )
    assert "--" not in page.locator("#lines").inner_text()


def test_the_copied_command_prints_the_shown_text_and_text_stays_text(page, tmp_path):
    line = '-n <img src=x> Ein Mann\'s "Hut" $(touch made) `touch made` \\n %s !! ' + "ab" * 30
    enter(page, f"{line}\n\n{DOG}")
    assert not page.locator("main img").count()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    choose(page, "dog", "Keep", line=1)  # it binds only its own line
    expect(page.locator(".line").last).to_contain_text("No change was needed")
    command, translation = copied(page, "Copy command"), copied(page, "Copy translation")
    assert output_of(command, tmp_path) == translation + "\n"
    assert (tmp_path / "in0").read_text("utf-8") == f"{line}\n\n"
    assert ["--require" in (tmp_path / f"argv{n}").read_text() for n in (0, 1)] == [False, True]
    assert not (tmp_path / "made").exists()


def test_any_variant_is_copied_as_plain_text_and_missing_ones_are_named(page):
    enter(page, DOG)
    page.get_by_role("radiogroup", name="Variants").get_by_label("3").check()
    rows = page.get_by_role("toolbar")
    expect(rows).to_have_count(3)
    texts = [copied(page, f"Copy variant {n}") for n in (1, 2, 3)]
    assert (texts, len(set(texts))) == (rows.all_inner_texts(), 3)

    first, last = (rows.nth(1).locator(".word > *").nth(n).bounding_box() for n in (0, -1))
    page.mouse.move(first["x"] + 1, first["y"] + 8)
    page.mouse.down()
    page.mouse.move(last["x"] + last["width"], last["y"] + 8, steps=3)
    page.mouse.up()
    page.keyboard.press("Control+C")
    assert page.evaluate("navigator.clipboard.readText()") == texts[1]
    expect(page.locator("#menu")).to_be_hidden()

    page.evaluate("getSelection().empty()")
    choose(page, "runs", "Ban")
    assert "runs" not in " ".join(rows.all_inner_texts())
    assert rows.count() == 3 or "not 3." in page.locator("#lines").inner_text()
    page.route("**/translate", lambda route: route.fulfill(json=fewer(route.fetch().json())))
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_text("Only one translation was found, not 3.").first).to_be_visible()


def fewer(answer):
    del answer["translations"][0]["hypotheses"][1:]
    return answer


def test_a_pattern_is_shown_beside_the_free_translation(page):
    enter(page, DOG)
    set_pattern(page, "DT NN VBZ VBG _")
    expect(page.locator("mark")).to_have_text(["is", "running"])
    expect(page.locator(".free")).to_have_text("Free translation: a dog runs.")
    expect(page.locator("#lines .doubt")).to_contain_text("can change the meaning")
    set_pattern(page, "VBM")
    expect(page.locator("#output .failed:visible")).to_contain_text("unknown tag VBM")


def test_the_later_wish_replaces_the_earlier(page):
    enter(page, "Ein Hund läuft.\nEin Apfel liegt auf einem Tisch.")
    choose(page, "dog", "Keep")
    choose(page, "dog", "Ban")
    expect(page.locator("#terms li")).to_have_text(["Ban “dog” ✕"])
    page.get_by_role("button", name="Undo").click()
    settled(page)
    choose(page, "an", "Keep", line=1)
    choose(page, "a", "Ban")  # which bans its other spelling too
    expect(page.locator("#terms li")).to_have_text(["Ban “a” ✕"])
    expect(page.get_by_role("toolbar")).to_have_count(2)


def test_limits_are_in_a_writers_terms(page):
    enter(page, "Ein Hund. " * 27_000)
    expect(page.locator("#error")).to_contain_text("269,999 characters, and the limit is 5,000")
    page.get_by_label("German").fill("Hund und " * 550)
    expect(page.locator("#lines .failed")).to_contain_text("a sentence of 4,949 characters")
    assert "pieces" not in page.locator("#lines").inner_text()


def test_nothing_stale_is_copied_and_the_menu_outlives_an_answer(page):
    enter(page, DOG)
    held = hold(page)
    page.get_by_label("past").check()
    for name in ("Copy translation", "Copy command", "Edit and revise"):
        expect(page.get_by_role("button", name=name)).to_be_disabled()
    page.locator(".word", has_text="dog").click()
    release(page, held)
    expect(page.locator("mark")).to_have_text("ran")
    page.get_by_role("button", name="Keep", exact=True).click()
    release(page, held)
    expect(page.locator("#terms li")).to_have_text(["Keep “dog” ✕"])
    expect(page.locator(".word").first).to_be_focused()
    assert copied(page, "Copy translation") == "a dog ran."


def test_a_full_queue_is_waited_for(page):
    enter(page, DOG)
    held = hold(page)
    page.get_by_label("past").check()
    while not held:
        page.wait_for_timeout(20)
    held.pop().fulfill(status=503, headers={"Retry-After": "1"}, json={"error": "64 are waiting"})
    expect(page.get_by_text("The server is busy")).to_be_visible()
    release(page, held)
    expect(page.locator("mark")).to_have_text("ran")
    expect(page.get_by_text("The server is busy")).to_be_hidden()


def test_copying_without_the_clipboard_api(page):
    page.add_init_script(
        "window.board = navigator.clipboard;"
        "Object.defineProperty(navigator, 'clipboard', {value: undefined})"
    )
    enter(page, DOG)
    page.get_by_role("button", name="Copy translation").click()
    expect(page.get_by_role("button", name="Copied")).to_be_focused()
    assert page.evaluate("board.readText()") == "a dog runs."


def test_text_and_settings_outlive_a_reload_and_a_visit_to_the_api_page(page):
    enter(page, DOG)
    page.get_by_label("past").check()
    page.get_by_label("Show tags").uncheck()
    settled(page)
    choose(page, "dog", "Keep")
    command = page.locator("#command").inner_text()
    for leave in (
        page.reload,
        lambda: (page.get_by_role("link", name="API").click(), page.go_back()),
    ):
        leave()
        expect(page.get_by_label("German")).to_have_value(DOG)
        expect(page.get_by_label("Show tags")).not_to_be_checked()
        expect(page.locator("#command")).to_have_text(command)


def test_many_controls_and_large_text_fit_a_phone(page):
    def with_more(route):
        answer = route.fetch().json()
        answer["models"][0]["controls"] += [
            {"name": f"addressee_gender_{n}", "value": value, "meaning": "", "flag": ""}
            for n in range(6)
            for value in ("feminine", "masculine")
        ]
        route.fulfill(json=answer)

    page.route("**/models", with_more)
    enter(page, DOG)
    page.evaluate("document.documentElement.style.fontSize = '200%'")
    page.locator("summary").click()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    overlaps = """rows => rows.map(({children: [label, control]}) => {
        const range = new Range();
        range.selectNodeContents(label);
        const [one, other] = [range, control].map(each => each.getBoundingClientRect());
        return one.right > other.left && one.bottom > other.top;
    })"""
    assert page.locator(".control:visible").evaluate_all(overlaps) == [False] * 10
    page.get_by_label("feminine").last.check()
    expect(page.locator("summary b")).to_have_text("addressee gender 5: feminine")


def test_the_openapi_page_needs_no_other_site_and_its_form_works(page):
    page.set_viewport_size({"width": 1000, "height": 800})
    page.goto("/docs")
    page.get_by_text("/translate", exact=True).click()
    expect(page.get_by_text("The queue is full.")).to_be_visible()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_label("Request content type").select_option("application/x-www-form-urlencoded")
    expect(page.get_by_placeholder("q", exact=True)).to_have_value("Can you help me?")
    with page.expect_response("**/translate") as answer:
        page.get_by_role("button", name="Execute").click()
    assert answer.value.status == 200, answer.value.text()
    assert "urlencoded" in answer.value.request.headers["content-type"]
    assert not page.locator(".errors-wrapper").count()


def test_a_translation_is_edited_or_pasted_and_revised(page, tmp_path):
    enter(page, DOG)
    page.get_by_role("button", name="Edit and revise").click()
    draft = page.get_by_label("English translation")
    expect(draft).to_be_focused()
    expect(draft).to_have_value("a dog runs.")
    draft.fill("A  big dog is running!")
    page.get_by_label("past").check()
    expect(page.locator("mark")).to_have_text("was")
    assert copied(page, "Copy translation") == "A  big dog was running!"
    assert output_of(copied(page, "Copy command"), tmp_path) == "A  big dog was running!\n"
    assert (tmp_path / "source0").read_text("utf-8") == DOG + "\n"
    page.get_by_label("German original").fill("")
    assert copied(page, "Copy translation") == "A  big dog was running!"
    assert copied(page, "Copy command").endswith("| lasyn revise multi30k-de-en --tense past")


def test_a_dropped_file_comes_back(page):
    def drop(name, text):
        make = """([name, text]) => {
            const data = new DataTransfer();
            data.items.add(new File([text], name));
            return data;
        }"""
        page.dispatch_event(
            "body", "drop", {"dataTransfer": page.evaluate_handle(make, [name, text])}
        )
        settled(page)

    enter(page, DOG)
    page.get_by_label("past").check()
    drop("help.md", f"# {DOG}\n\n```\n{DOG}\n```\n")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download help.md").click()
    assert download.value.suggested_filename == "help.md"
    assert download.value.path().read_text("utf-8") == f"# a dog ran.\n\n```\n{DOG}\n```\n"
    page.get_by_label("passive").check()
    expect(page.locator("#lines .failed")).to_contain_text(
        f"Line 1, “{DOG}”: could not make the voice passive"
    )
    drop("help.pdf", "")
    expect(page.locator("#error")).to_contain_text("help.pdf: unknown format")
    page.get_by_role("button", name="Close help.pdf").click()
    expect(page.locator(".words")).to_have_text("a dog ran.")
