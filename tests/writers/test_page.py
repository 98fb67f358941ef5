"""The page of `vocabdump view`, in a real browser."""

import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import vocabdump
from tests.support import (
    AWKWARD,
    NIHAO,
    SAMPLE,
    added,
    ids,
    of_bytes,
    posix_only,
    write_gguf,
    write_tokenizer,
)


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
    page = browser.new_page(
        viewport={"width": 1300, "height": 800}, permissions=["clipboard-read", "clipboard-write"]
    )
    trouble = []
    page.set_default_timeout(20_000)
    path = tmp_path / "vocab.html"
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    page.on(
        "request",
        lambda request: request.url.startswith(path.as_uri()) or trouble.append(request.url),
    )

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
    assert shown_ids(page)[:3] == [457, 10]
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
    counts = {name: len(vocabdump.search(sample, script=name)) for name in ("Han", "Latin")}
    counts["Common"] = vocabdump.audit(sample, quick=True).scripts["Common"]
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
    expect(page.locator("#detail")).to_contain_text("ends inside a character")
    page.fill("#query", "")
    expect(page.locator("#row-280")).to_be_in_viewport(ratio=0.9)
    page.select_option("#field", "id")
    page.fill("#query", "no such")
    expect(page.locator("#detail")).not_to_contain_text("ends inside a character")
    page.click("#reset")
    expect(page.locator("#field")).to_have_value("any")


def selected_id(page):
    return int(page.locator('#rows [aria-selected="true"] .id').text_content())


def test_reload_back_and_a_sent_address_restore_everything(show, sample):
    page = show(sample)
    page.fill("#query", "E")
    page.check("#fold")
    page.select_option("#script", "Latin")
    page.get_by_label("Length 4: ").click()
    page.click("#sort-id")
    page.locator("#rows .row").nth(2).click()
    rows = shown_ids(page)
    selected = selected_id(page)
    address = page.url

    def assert_restored():
        expect(page.locator("#query")).to_have_value("E")
        expect(page.locator("#fold")).to_be_checked()
        expect(page.get_by_label("Length 4: ")).to_have_attribute("aria-pressed", "true")
        assert shown_ids(page) == rows
        assert selected_id(page) == selected

    page.reload()
    assert_restored()
    page.click("#show-all")
    expect(page.locator("#status")).to_have_text("465 tokens")
    expect(page.locator("#show-all")).to_be_hidden()
    page.go_back()
    assert_restored()
    page.goto("about:blank")
    page.goto(address)
    assert_restored()


def test_an_address_with_nonsense_shows_all_tokens(show, sample):
    page = show(sample)
    page.goto(page.url + "#in=x&script=x&sort=x&id=1.5&bar=x&cell=x&length=x")
    page.reload()
    expect(page.locator("#status")).to_have_text("465 tokens")


def test_the_theme_is_remembered(show, sample):
    page = show(sample)
    page.click("#theme")
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")


def copied(page, label):
    page.get_by_role("button", name=label, exact=True).click()
    page.get_by_role("button", name="Copied").first.wait_for()
    return page.evaluate("navigator.clipboard.readText()")


def test_copy_buttons(show, sample):
    page = show(sample)
    page.check("#undecodable")
    assert json.loads(copied(page, "Copy ids")) == ids(vocabdump.select(sample, undecodable=True))
    page.click("#show-all")
    page.fill("#query", " the")
    page.click("#row-262")
    assert copied(page, "Copy text") == " the"
    assert copied(page, "Copy id") == "262"


def test_the_download_is_what_dump_writes(show, tmp_path, cli):
    page = show(of_bytes(tmp_path, AWKWARD))
    with page.expect_download() as download:
        page.get_by_text("Download JSON").click()
    dumped = cli("dump", tmp_path / "made.tiktoken", "-f", "json")
    assert download.value.path().read_bytes() == dumped.data


def test_search_is_literal_first_and_says_when_it_is_not(show, tmp_path):
    page = show(of_bytes(tmp_path, [b",", b'","', b"a,", b"\\Models", b"\\\\Models2", b"\n"]))
    page.fill("#query", '","')
    assert shown_ids(page) == [1]
    expect(page.locator("#reading")).to_be_hidden()
    page.fill("#query", '"a,"')
    assert shown_ids(page) == [2]
    expect(page.locator("#reading")).to_contain_text("without the quotes")
    for query in ("\\Models", "\\\\Models", '"\\\\Models"'):
        page.fill("#query", query)
        assert shown_ids(page)[0] == 3
    page.fill("#query", "\\n")
    assert shown_ids(page) == [5]


def test_ignoring_case_agrees_with_the_command(show, tmp_path):
    words = ["Straße", "STRASSE", "ΟΔΟΣ", "οδος", "οδοσ", "İ", "i", "ﬁ", "K"]
    vocab = of_bytes(tmp_path, [word.encode() for word in words])
    page = show(vocab)
    page.check("#fold")
    for query in ("ss", "ß", "σ", "I", "k"):
        page.fill("#query", query)
        assert sorted(shown_ids(page)) == sorted(
            ids(vocabdump.search(vocab, query, ignore_case=True))
        )


def test_the_whole_word_comes_first(show, tmp_path):
    (tmp_path / "vocab.txt").write_text("[UNK]\n##play\nplay\nplayer\n")
    page = show(vocabdump.load(tmp_path))
    page.fill("#query", "play")
    page.keyboard.press("Enter")
    assert shown_ids(page) == [2, 1, 3]
    expect(page.locator("#detail")).to_contain_text("It starts a word.")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#detail")).to_contain_text("It continues a word.")


@pytest.mark.parametrize("focus", ["#query", "#scroller"])
def test_an_arrow_key_continues_from_the_rows_in_view(show, sample, focus):
    page = show(sample)
    page.click("#row-0")
    page.evaluate("document.getElementById('scroller').scrollTop = 200 * 30")
    page.focus(focus)
    page.keyboard.press("ArrowDown")
    assert selected_id(page) == 200


def test_erasing_the_query_brings_the_selected_row_back(show, sample):
    page = show(sample)
    page.fill("#query", "300")
    page.keyboard.press("Enter")
    page.focus("#query")
    page.keyboard.press("End")
    for _ in range(3):
        page.keyboard.press("Backspace")
    assert selected_id(page) == 300
    expect(page.locator("#row-300")).to_be_in_viewport()


def test_notes_are_whole_in_a_narrow_window(show, sample):
    page = show(sample)
    page.set_viewport_size({"width": 380, "height": 700})
    page.fill("#query", "e4bd")
    assert page.locator("#row-280 .tags").evaluate("each => each.scrollWidth <= each.clientWidth")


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
    for text in ["ends inside a character", "U+4F40-4F7F (Han)", "byte E4", "你好300"]:
        expect(page.locator("#detail")).to_contain_text(text)
    page.keyboard.press("ArrowDown")
    expect(page.locator("#detail .characters")).to_contain_text("你e4 bd a0ä½łU+4F60")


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


def search(page, query):
    page.focus("#query")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(query)


@pytest.mark.parametrize(
    "finish",
    [
        lambda page: page.keyboard.press("Enter"),
        lambda page: page.click("#row-300"),
        lambda page: page.keyboard.press("Escape"),
        lambda page: (page.reload(), page.wait_for_selector("#row-300")),
    ],
    ids=["Enter", "a selection", "Esc", "a reload"],
)
def test_a_finished_search_is_a_step_in_the_history(show, sample, finish):
    page = show(sample)
    search(page, "你好")
    finish(page)
    search(page, "token")
    page.keyboard.press("Enter")
    page.go_back()
    expect(page.locator("#query")).to_have_value("你好")
    assert shown_ids(page) == [NIHAO]
    page.go_back()
    expect(page.locator("#status")).to_have_text("465 tokens")


def test_back_leads_to_a_bookmark_with_its_selection(show, sample):
    page = show(sample)
    bookmark = page.url + "#q=你好&id=300"
    page.goto("about:blank")
    page.goto(bookmark)
    page.wait_for_selector("#row-300")
    search(page, "token")
    page.go_back()
    expect(page.locator("#query")).to_have_value("你好")
    assert selected_id(page) == NIHAO


def test_a_new_query_drops_the_selection(show, tmp_path):
    page = show(of_bytes(tmp_path, ["你们".encode(), "你".encode()]))
    for query, first in [("你们", "0"), ("你", "1")]:
        search(page, query)
        assert page.locator('#rows [aria-selected="true"]').count() == 0
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Copied").wait_for(state="detached")
        assert copied(page, "Copy id") == first


def test_the_reading_is_chosen_among_the_tokens_that_the_filters_leave(show, tmp_path):
    page = show(of_bytes(tmp_path, [b"ed", b"\xed", "한".encode(), b"\xed\x95", b"\xe4"]))
    page.check("#undecodable")
    page.fill("#query", "ed")
    assert shown_ids(page) == [1, 3]
    expect(page.locator("#reading")).to_contain_text("With these filters")
    expect(page.locator("#reading")).to_contain_text("as hex")


def test_another_reading_is_offered_with_its_count(show, tmp_path):
    page = show(of_bytes(tmp_path, [b"\\n", b"\n", b"a\n", b";\n\n", b"the", b" then"]))
    page.fill("#query", "the")
    assert page.locator("#offers button").count() == 0  # as a key it finds the same tokens
    page.fill("#query", "\\n")
    assert shown_ids(page) == [0, 1]
    page.get_by_role("button", name="Read it with its escapes: 3 tokens").click()
    assert shown_ids(page) == [1, 2, 3]
    page.go_back()
    expect(page.locator("#field")).to_have_value("any")


def test_reload_and_back_keep_the_scroll_position(show, sample):
    page = show(sample)
    page.evaluate("document.getElementById('scroller').scrollTop = 200 * 30")
    page.reload()
    expect(page.locator("#row-200")).to_be_in_viewport()
    page.evaluate("document.getElementById('scroller').scrollTop = 400 * 30")
    page.check("#added")
    page.go_back()
    expect(page.locator("#row-400")).to_be_in_viewport()


def test_a_token_that_a_chip_led_to_is_in_the_address(show, sample):
    page = show(sample)
    page.fill("#query", "e4bd")
    page.click("#row-280")
    page.locator("#detail .chips button", has_text="你好").click()
    page.reload()
    expect(page.locator("#detail .large")).to_have_text("你好")
    assert selected_id(page) == 280
    page.go_back()
    expect(page.locator("#detail")).to_contain_text("ends inside a character")


def test_ignoring_case_the_exact_match_is_first_as_in_the_command(show, tmp_path):
    vocab = of_bytes(tmp_path, [b"yes!", b"yes", b"Yes", b"YES"])
    page = show(vocab)
    page.check("#fold")
    page.fill("#query", "YES")
    assert shown_ids(page) == ids(vocabdump.search(vocab, "YES", ignore_case=True)) == [3, 1, 2, 0]


def test_copied_ids_can_be_searched(show, sample):
    page = show(sample)
    page.fill("#query", "[300]")
    assert shown_ids(page) == [NIHAO]
    page.fill("#query", "[262, 300]")
    assert shown_ids(page) == [262, NIHAO]
    expect(page.locator("#reading")).to_contain_text("as ids")


def test_alt_and_an_arrow_is_left_to_the_browser(show, sample):
    page = show(sample)
    bar = page.get_by_label("Length 4: ")
    bar.press("Alt+ArrowRight")
    expect(bar).to_be_focused()
    bar.press("ArrowRight")
    expect(page.get_by_label("Length 5: ")).to_be_focused()


def lined_up(page):
    """The text, the bytes and the letters of the key, for each column of the selected token."""
    columns = page.locator("#detail .characters > :not(.legend)").all()
    return [tuple(each.locator("> *").all_text_contents()[:3]) for each in columns]


def select(page, id):
    page.fill("#query", f"[{id}]")
    page.keyboard.press("Enter")


def of_pieces(folder, keys, **stages):
    decoder = {"type": "Sequence", "decoders": [{"type": "Metaspace"}, {"type": "ByteFallback"}]}
    return vocabdump.load(
        write_tokenizer(folder, keys, {"byte_fallback": True}, decoder=decoder, **stages)
    )


def test_the_letters_of_a_byte_level_key(show, sample):
    page = show(sample)
    select(page, NIHAO)
    assert lined_up(page) == [("你", "e4 bd a0", "ä½ł"), ("好", "e5 a5 bd", "å¥½")]
    expect(page.locator("#detail")).to_contain_text("one printable letter for each byte")
    select(page, 262)
    assert lined_up(page)[:2] == [("·", "20", "Ġ"), ("t", "74", "t")]
    select(page, 280)
    assert lined_up(page) == [("\\xe4", "e4", "ä"), ("\\xbd", "bd", "½")]
    for raw in ("cut_end", "null", "true", "false", "stored key"):
        expect(page.locator("main")).not_to_contain_text(raw)


def test_the_letters_of_other_keys(show, tmp_path):
    page = show(of_pieces(tmp_path, ["▁你", "<0x41>"]))
    select(page, 0)
    assert lined_up(page) == [("·", "20", "▁"), ("你", "e4 bd a0", "你")]
    expect(page.locator("#detail")).to_contain_text("with ▁ for each space")
    select(page, 1)
    assert lined_up(page) == [("A", "41", "<0x41>")]


def test_the_mark_of_a_word_piece(show, tmp_path):
    (tmp_path / "vocab.txt").write_text("[UNK]\n##a\nb\n")
    page = show(vocabdump.load(tmp_path))
    select(page, 1)
    assert lined_up(page) == [("", "", "##"), ("a", "61", "a")]
    select(page, 2)
    assert lined_up(page) == [("·", "20", ""), ("b", "62", "b")]


def test_the_terms_are_explained_with_the_overview_closed(show, sample):
    page = show(sample)
    page.click("#overview summary")
    for term in ("A token is", "A fragment is", "An added token was", "A special token is"):
        expect(page.locator("footer p", has_text=term)).to_be_in_viewport()


def test_a_search_that_was_replaced_cleared_or_read_is_a_step(show, sample):
    page = show(sample)
    for query in ("hello", "the", "中国"):
        search(page, query)
    page.fill("#query", "")  # as the × button does
    page.keyboard.type("to")
    page.wait_for_timeout(1000)
    page.keyboard.type("ken")
    seen = []
    while not seen or seen[-1]:
        page.go_back()
        seen.append(page.input_value("#query"))
    # On a slow machine, a pause between two letters is a step too.
    searches = ["to", "中国", "the", "hello", ""]
    assert [query for query in seen if query in searches] == searches


def test_the_token_that_is_produced_comes_before_its_byte_piece(show, tmp_path):
    vocab = of_pieces(tmp_path, ["<0x41>", "▁A", "A"])
    page = show(vocab)
    page.fill("#query", "A")
    page.keyboard.press("Enter")
    assert shown_ids(page) == ids(vocabdump.search(vocab, "A")) == [2, 0, 1]
    assert selected_id(page) == 2


def test_an_offer_is_for_one_search(show, tmp_path):
    page = show(of_bytes(tmp_path, [b"\\n", b"\n", b"a\n", "你".encode()]))
    for query in ("3", "ä½ł"):
        page.fill("#query", "\\n")
        page.get_by_role("button", name="Read it with its escapes").click()
        expect(page.locator("#reading")).to_contain_text("with its escapes")
        page.fill("#query", query)
        assert shown_ids(page) == [3]


@pytest.mark.parametrize(
    ("normalizer", "query", "found"),
    [
        ({"type": "NFC"}, "fu\u0308r", [0, 1]),
        ({"type": "NFKC"}, "…", [2]),
        ({"type": "Lowercase"}, "FÜR", [0, 1]),
        (
            {"type": "Sequence", "normalizers": [{"type": "NFD"}, {"type": "StripAccents"}]},
            "é",
            [3],
        ),
        (None, "fu\u0308r", []),
    ],
)
def test_a_query_is_normalized_as_in_the_command(show, tmp_path, normalizer, query, found):
    vocab = of_pieces(tmp_path, ["für", "▁für", "...", "e"], normalizer=normalizer)
    page = show(vocab)
    page.fill("#query", query)
    assert shown_ids(page) == ids(vocabdump.search(vocab, query)) == found


def test_escapes_beyond_the_first_plane(show, tmp_path):
    page = show(of_bytes(tmp_path, ["😀".encode(), "😀😀".encode(), "\ufffd".encode()]))
    for query, found in [("\\U0001F600", [0, 1]), ("\\ud83d\\ude00", [0, 1]), ("\\ud83d", [])]:
        page.fill("#query", query)
        assert shown_ids(page) == found


def test_ids_with_spaces_and_ids_that_are_not_shown(show, sample):
    page = show(sample)
    page.fill("#query", "262 300")
    assert shown_ids(page) == [262, NIHAO]
    page.fill("#query", "99999")
    expect(page.locator("#reading")).to_contain_text("The highest id is 464")
    page.check("#added")
    page.fill("#query", "300 460")
    assert shown_ids(page) == [460]
    expect(page.locator("#reading")).to_contain_text("The filters hide the id 300")


def test_a_reload_keeps_the_overview_closed_and_the_row_in_view(show, sample):
    page = show(sample)
    page.click("#overview summary")
    page.focus("#scroller")
    for _ in range(3):
        page.keyboard.press("PageDown")
    page.reload()
    page.locator("#strip .cell").first.wait_for(state="attached")
    expect(page.locator("#overview")).not_to_have_attribute("open", "")
    expect(page.locator('#rows [aria-selected="true"]')).to_be_in_viewport(ratio=0.9)


def test_a_phone_keeps_several_rows_beside_the_selected_token(show, sample):
    page = show(sample)
    page.set_viewport_size({"width": 390, "height": 720})
    page.reload()
    page.fill("#query", "e")
    page.keyboard.press("Enter")
    assert page.locator("#scroller").bounding_box()["height"] >= 5 * 30
    expect(page.locator("#scroller")).to_be_in_viewport(ratio=0.99)


def test_the_page_says_what_tokens_are_for(show, sample):
    page = show(sample)
    words = page.locator("footer p").all_text_contents()
    for text, (name, id) in zip(
        words, [("A token", 262), ("An added", 463), ("A special", 460)], strict=False
    ):
        assert text.startswith(name)
        assert text.endswith(f"Here, {sample[id].text.replace(' ', '·')} has the id {id}.")
    for id, sentence in [(463, words[1]), (462, words[2])]:
        page.fill("#query", str(id))
        page.keyboard.press("Enter")
        expect(page.locator("#detail")).to_contain_text(sentence.partition(" Here")[0])
    assert "has none" in show(vocabdump.load(["a"])).locator("footer").text_content()


def of_gguf(model):
    return lambda folder, keys: vocabdump.load(write_gguf(folder / "a.gguf", model, keys))


def of_keys(folder, keys):
    return vocabdump.load(keys)


@pytest.mark.parametrize(
    ("make", "keys", "text", "said"),
    [
        (of_gguf("bert"), ["▁play", "ing"], " play", "▁ stands for the space before a word"),
        (of_gguf("bert"), ["[x]", "▁a"], " [x]", "a key in brackets gets one too"),
        (of_gguf("rwkv"), ["a\\n", "b"], "a\n", "escapes"),
        (of_keys, ["play", "##ing"], " play", "gets a space first"),
        (of_keys, ["##ing", "play"], "ing", "## marks"),
        (of_keys, ["▁a", "b"], " a", "with ▁ for each space"),
        (of_keys, ["a</w>", "b"], "a ", "</w> stands for the space"),
        (of_keys, ["å¥½</w>", "b"], "好 ", "three letters. </w> stands for the space"),
        (of_keys, ["a", "b@@"], "a ", "any other gets a space"),
        (of_keys, ["Ġa", "b"], " a", "a space is Ġ"),
        (of_keys, ["<｜a｜>", "Ġb"], "<｜a｜>", "The key is the text."),
        (of_keys, ["Ġa", *map(chr, range(256))], " a", 'Ġ stands for " "'),
        (of_keys, ["a", "b"], "a", "The key is the text."),
    ],
)
def test_the_sentence_about_a_key_is_true(show, tmp_path, make, keys, text, said):
    vocab = make(tmp_path, keys)
    assert (vocab[0].token, vocab[0].text) == (keys[0], text)
    page = show(vocab)
    page.click("#row-0")
    sentence = page.locator(".characters + .hint").text_content()
    assert said in sentence
    assert (sentence == "The key is the text.") == (keys[0] == text)


def test_digits_with_commas_are_one_id_or_a_list(show):
    page = show(vocabdump.load({id: f"t{id}" for id in (100, 200, 264, 374, 785, 100_200)}))
    page.fill("#query", "785,374,264")
    assert shown_ids(page) == [785, 374, 264]
    page.fill("#query", "100,200")
    assert shown_ids(page) == [100_200]
    page.get_by_role("button", name="Read it as a list of ids: 2 tokens").click()
    assert shown_ids(page) == [100, 200]
    expect(page.locator("#query")).to_be_focused()


def test_a_pasted_list_stays_as_it_is(show, sample):
    page = show(sample)
    page.fill("#query", "[287, 44, 300, 44, 0]")
    assert shown_ids(page) == [287, 44, 300, 44, 0]
    assert copied(page, "Copy ids") == "[287, 44, 300, 44, 0]"
    page.click("#sort-id")
    assert shown_ids(page) == [0, 44, 287, 300]


def test_a_search_that_starts_like_the_one_before_is_a_step(show, sample):
    page = show(sample)
    for query in ("cat", "a", "apple"):
        search(page, query)
        page.wait_for_timeout(900)
    seen = []
    while not seen or seen[-1]:
        page.go_back()
        seen.append(page.input_value("#query"))
    assert [query for query in seen if query in ("a", "cat")] == ["a", "cat"]


def test_the_selected_row_is_in_view_in_a_low_window(show, sample):
    page = show(sample)
    page.set_viewport_size({"width": 800, "height": 340})
    search(page, "你好")
    page.keyboard.press("Enter")
    expect(page.locator("#row-300")).to_be_in_viewport(ratio=0.9)


def test_hex_needs_pairs_of_digits(show, sample):
    page = show(sample)
    page.select_option("#field", "hex")
    page.fill("#query", "e4b")
    expect(page.locator("#empty")).to_contain_text("pairs")
    page.fill("#query", "ffff")
    expect(page.locator("#empty")).to_contain_text("several tokens")


def test_a_common_file_name_gets_its_folder(show, tmp_path):
    assert (
        show(vocabdump.load(SAMPLE / "tokenizer.json")).title() == "tiny/tokenizer.json · vocabdump"
    )
    assert show(of_bytes(tmp_path, [b"a"])).title() == "made.tiktoken · vocabdump"
