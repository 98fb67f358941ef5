"""The page in Firefox, driven by Mozilla's Marionette. Playwright drives only its own build."""

import shutil
import socket
import subprocess

import pytest

import vocabdump
from tests.support import NIHAO


@pytest.fixture
def firefox(tmp_path):
    path = shutil.which("firefox-esr") or shutil.which("firefox")
    if path is None:
        pytest.skip("there is no Firefox on PATH")
    marionette = pytest.importorskip("marionette_driver.marionette")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (tmp_path / "user.js").write_text(f'user_pref("marionette.port", {port});\n')
    arguments = [path, "--headless", "--marionette", "--no-remote", "--profile", tmp_path]
    with subprocess.Popen(
        arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        try:
            client = marionette.Marionette("127.0.0.1", port=port)
            client.raise_for_port(timeout=120)
            client.start_session()
            client.timeout.implicit = 30
            yield client
            client.delete_session()
        finally:
            process.terminate()


def test_search_pick_and_select(firefox, sample, tmp_path):
    vocabdump.view(sample, tmp_path / "vocab.html")
    firefox.set_window_rect(width=1300, height=900)
    firefox.navigate((tmp_path / "vocab.html").as_uri())
    firefox.find_element("css selector", '#scripts [aria-label^="Han: "]').click()
    assert (
        firefox.find_element("id", "status").text
        == f"{len(vocabdump.search(sample, script='Han'))} of 465 tokens"
    )
    firefox.find_element("id", "query").send_keys("你好")
    firefox.find_element("id", f"row-{NIHAO}").click()
    assert "U+597D" in firefox.find_element("id", "detail").text
