"""The page of `vocabdump view`, in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import vocabdump
from tests.support import NIHAO, SAMPLE, added, ids, of_bytes, posix_only, write_tokenizer


@pytest.fixture(scope="module")
def browser():
    path = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if path is None:
        pytest.skip("there is no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a vocabulary's page. Any error in it, and any request from it, fails the test."""
    page, trouble = browser.new_page(viewport={"width": 1300, "height": 800}), []
    page.set_default_timeout(20_000)
    path = tmp_path / "vocab.html"
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request.url))

    def open_page(vocab):
        vocabdump.view(vocab, path)
        page.goto(path.as_uri())
        page.locator("#strip .cell").first.wait_for(state="attached")
        return page

    yield open_page
    page.close()
    assert trouble == []


def shown_ids(page):
    return [int(text) for text in page.locator("#rows .id").all_text_contents()]


def test_search_by_text_key_hex_and_id(show, sample):
    page = show(sample)
    for query in ["你好", "ä½łå¥½", "e4 bd a0 e5", "300", "３００"]:
        page.fill("#query", query)
        assert shown_ids(page) == [NIHAO], query
    page.fill("#query", "token")
    assert shown_ids(page) == ids(vocabdump.search(sample, "token"))
    page.fill("#query", "10")
    assert shown_ids(page)[:3] == [457, 10, 16]
    page.select_option("#field", "id")
    assert shown_ids(page) == [10]


def test_pinyin_is_not_searched_while_an_input_method_composes(show, sample):
    page = show(sample)
    page.focus("#query")
    session = page.context.new_cdp_session(page)
    session.send(
        "Input.imeSetComposition", {"text": "nihao", "selectionStart": 5, "selectionEnd": 5}
    )
    expect(page.locator("#query")).to_have_value("nihao")
    expect(page.locator("#status")).to_have_text("465 tokens")
    session.send("Input.insertText", {"text": "你好"})
    assert shown_ids(page) == [NIHAO]


def test_filters_sorting_and_the_empty_state(show, sample):
    page = show(sample)
    page.check("#added")
    page.click("#sort-length")
    assert shown_ids(page) == [460, 461, 462, 464, 463]
    page.check("#special")
    page.click("#sort-id")
    assert shown_ids(page) == [462, 461, 460]
    page.check("#undecodable")
    expect(page.locator("#empty")).to_be_visible()
    page.click("#reset")
    expect(page.locator("#status")).to_have_text("465 tokens")


def test_each_picture_filters_to_what_the_command_finds(show, sample):
    page = show(sample)
    counts = {
        name: len(vocabdump.search(sample, script=name)) for name in ("Han", "Latin", "Common")
    }
    counts["Fragments"] = len(vocabdump.select(sample, undecodable=True))
    for name, count in counts.items():
        page.get_by_label(f"{name}: ").click()
        expect(page.locator("#status")).to_have_text(f"{count} of 465 tokens")
    page.click("#picked button")
    page.get_by_label("Han, ids 300–309").click()
    assert shown_ids(page) == [300, 302, 303, 305]


def test_any_script_can_be_picked_and_filters_combine(show, tmp_path):
    keys = [*"aяαאبաაあア", "ก", "กก", "a你"]
    page = show(
        vocabdump.load(
            write_tokenizer(tmp_path, keys, added_tokens=[added(12, "北京", special=False)])
        )
    )
    page.select_option("#script", "Thai")
    assert shown_ids(page) == [9, 10]
    page.get_by_label("Length 6: ").click()
    assert shown_ids(page) == [10]
    page.select_option("#script", "")
    page.get_by_label("Han: 2 tokens").click()
    assert (shown_ids(page), page.locator("#picked button").count()) == ([12], 2)


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ('"你好"', 300),
        ("“你好”", 300),
        ("·the", 262),
        ('" the"', 262),
        ("U+4F60", 281),
        ("U+4F60 U+597D", 300),
        ("你好 ", 300),
    ],
)
def test_search_forgives_what_the_page_shows(show, sample, query, first):
    page = show(sample)
    page.fill("#query", query)
    assert shown_ids(page)[0] == first


def test_case_and_the_way_a_row_matched(show, sample):
    page = show(sample)
    page.fill("#query", "HELLO")
    assert shown_ids(page) == []
    page.check("#fold")
    assert shown_ids(page) == ids(vocabdump.search(sample, "HELLO", ignore_case=True))
    page.uncheck("#fold")
    for query, said in {"ä½łå¥½": ["by key"], "e4bda0e5": ["by hex"], "你好": []}.items():
        page.fill("#query", query)
        assert page.locator("#rows .matched").all_text_contents() == said


def test_the_users_place_is_kept(show, sample):
    page = show(sample)
    page.fill("#query", "e4bd")
    page.click("#row-280")
    page.locator("#detail .chips button").last.click()
    expect(page.locator("#row-280")).to_have_attribute("aria-selected", "true")
    page.click("#detail .back")
    expect(page.locator("#detail")).to_contain_text("cut_end")
    page.fill("#query", "")
    expect(page.locator("#row-280")).to_be_in_viewport(ratio=0.9)
    page.select_option("#field", "id")
    page.fill("#query", "no such")
    expect(page.locator("#detail")).not_to_contain_text("cut_end")
    page.click("#reset")
    expect(page.locator("#field")).to_have_value("any")


def test_a_key_can_be_selected_and_a_sorted_heading_is_whole(show, sample):
    page = show(sample)
    page.fill("#query", "你好")
    page.dblclick("#row-300 .hex", position={"x": 20, "y": 15})
    assert page.evaluate("getSelection().toString()").strip() == "e4bda0e5a5bd"
    page.click("#sort-length")
    assert page.locator("#sort-length").evaluate("each => each.scrollWidth <= each.clientWidth")


@pytest.mark.parametrize("width", [400, 900])
def test_the_detail_panel_does_not_cover_the_selected_row(show, sample, width):
    page = show(sample)
    page.set_viewport_size({"width": width, "height": 700})
    for _ in range(2):
        page.focus("#scroller")
        page.keyboard.press("PageDown")
        page.keyboard.press("PageDown")
        selected = page.locator('#rows [aria-selected="true"]')
        expect(selected).to_be_in_viewport(ratio=0.9)
        expect(page.locator("#detail .large")).to_be_in_viewport()
        assert selected.bounding_box()["y"] + 29 <= page.locator("#detail").bounding_box()["y"]
        page.click("#overview summary")


def test_the_keyboard_selects_a_fragment_and_tells_what_it_is_a_piece_of(show, sample):
    page = show(sample)
    page.keyboard.press("/")
    page.keyboard.type("e4bd")
    page.keyboard.press("Enter")
    for text in ["cut_end", "U+4F40-4F7F (Han)", "byte E4", "你好300"]:
        expect(page.locator("#detail")).to_contain_text(text)
    page.keyboard.press("ArrowDown")
    expect(page.locator("#detail .characters")).to_have_text("你U+4F60")


def test_spaces_newlines_and_stray_bytes_are_marked(show, tmp_path):
    page = show(of_bytes(tmp_path, [b" a\\n\n\xe4"]))
    marks = [
        page.locator(f"#rows .{name}").all_text_contents() for name in ("space", "escape", "stray")
    ]
    assert marks == [["·"], ["\\n"], ["\\xe4"]]


def test_text_of_each_width_is_decoded_and_a_bom_is_kept(show, tmp_path):
    page = show(of_bytes(tmp_path, [text.encode() for text in ("aé你😃", "\ufffd", "\ufeff#")]))
    assert page.locator("#rows .text").all_text_contents() == ["aé你😃", "\ufffd", "\\ufeff#"]


@posix_only
def test_markup_in_tokens_and_file_names_stays_text(show, tmp_path):
    keys = ["</script>", "<!--", "<img/src=x/onerror=alert(1)>", "\u202eabc", "{{data}}"]
    name = "<img src=x onerror=alert(1)>{{script}}\u202e.json"
    path = write_tokenizer(tmp_path, keys, added_tokens=[added(9, "<script>")]).rename(
        tmp_path / name
    )
    page = show(vocabdump.load(path))
    expected = [key.replace("\u202e", "\\u202e") for key in [*keys, "<script>"]]
    assert (
        page.locator("#rows .text").all_text_contents()
        == page.locator("#rows .key").all_text_contents()
        == expected
    )
    assert page.text_content("h1") == name.replace("\u202e", "\\u202e")
    assert page.locator("img").count() == 0
    assert str(tmp_path) not in page.content()


@pytest.mark.parametrize(
    "size", [260_000, 520_000]
)  # the second is past the height that an element may have
def test_the_last_row_can_be_reached(show, tmp_path, size):
    page = show(of_bytes(tmp_path, [b"a"] * size))
    page.evaluate("document.getElementById('scroller').scrollTop = 1e9")
    expect(page.locator(f"#row-{size - 1}")).to_be_in_viewport(ratio=0.9)
    assert len(shown_ids(page)) < 100


def test_a_narrow_dark_window(show, sample):
    page = show(sample)
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_qwen(show, real):
    page = show(real("qwen2.5"))
    page.locator("#query").press_sequentially("你好")
    assert shown_ids(page) == [108386]
    page.fill("#query", "108,386")
    assert shown_ids(page) == [108386]


def test_open_hands_the_file_to_the_browser(cli, tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    assert cli("view", SAMPLE, "-o", tmp_path / "a b.html", "--open").status == 0
    assert opened == [(tmp_path / "a b.html").as_uri()]
