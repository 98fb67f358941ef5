"""Encodings, pipes, signals and terminals, mostly with real processes."""

import io
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from tests.support import (
    NIHAO,
    SAMPLE,
    added,
    command,
    posix_only,
    process,
    write_byte_level,
    write_ranks,
)
from vocabdump.cli import run

C_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


@pytest.mark.parametrize(
    "env", [{"PYTHONIOENCODING": "gbk"}, {"PYTHONIOENCODING": "cp1252"}, C_LOCALE]
)
def test_a_pipe_gets_utf8_in_any_locale(cli, env):
    assert process("dump", SAMPLE, env=env).data == cli("dump", SAMPLE).data
    assert process("search", SAMPLE, "你好", "-f", "json", env=env).json()[0]["id"] == NIHAO


READERS_OF_STDIN = [
    ["encode", SAMPLE],
    ["decode", SAMPLE],
    ["ungarble"],
    ["count", SAMPLE],
    ["search", SAMPLE, "--words", "-"],
]


@pytest.mark.parametrize("arguments", READERS_OF_STDIN, ids=lambda arguments: arguments[0])
def test_stdin_is_read_by_the_option_or_its_bom_and_never_by_the_locale(
    cli, monkeypatch, arguments
):
    monkeypatch.setattr("locale.getencoding", lambda: "gbk")
    text = "[{'token': '你好', 'logprob': -1}]\r\n" if "decode" in arguments else "你好\r\n"

    def read(encoding, *options):
        return cli(*arguments, "-f", "json", *options, stdin=text.encode(encoding))

    clean = read("utf-8")
    assert clean.status == 0
    for encoding in ("utf-8-sig", "utf-16", "utf-32"):
        assert read(encoding).data == clean.data
    for encoding, stated in (("gbk", "gbk"), ("utf-8-sig", "utf-8"), ("utf-16", "utf-16-le")):
        assert read(encoding, "--encoding", stated).data == clean.data
    read("gbk").assert_error("standard input", "--encoding gbk")
    read("utf-16", "--encoding", "cp1252").assert_error("starts with a BOM")


@pytest.fixture
def large(tmp_path):
    return write_ranks(tmp_path / "large.tiktoken", [b"%d" % number for number in range(20_000)])


def test_a_closed_pipe_ends_quietly(large):
    with subprocess.Popen(
        command("dump", large, "-q"), stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as running:
        running.stdout.readline()
        running.stdout.close()
        assert (running.stderr.read(), running.wait()) == (b"", 0)


@posix_only
def test_devices_as_source_and_output(cli):
    content = (SAMPLE / "tokenizer.json").read_bytes()
    result = process("dump", "/dev/stdin", "-f", "json", "-o", "/dev/stdout", stdin=content)
    assert result.data == cli("dump", SAMPLE, "-f", "json").data


@posix_only
def test_ctrl_c_stops_a_slow_regex(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with subprocess.Popen(
        command("search", tmp_path / "pipe", "--regex", r"(a|aa)+\1[bc]"),
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as running:
        write_ranks(tmp_path / "pipe", [b"a" * 200])  # returns once the command reads
        time.sleep(0.5)
        running.send_signal(signal.SIGINT)
        try:
            assert (running.wait(60), running.stderr.read().strip()) == (130, b"")
        finally:
            running.kill()


def on_a_terminal(arguments, streams=("stdout", "stderr"), env=None, columns=100):
    import pty
    import termios

    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    settings = (
        os.environ | {"NO_COLOR": "1", "TERM": "xterm", "COLUMNS": "", "LINES": ""} | (env or {})
    )
    with subprocess.Popen(
        arguments, env=settings, **{"stdin": subprocess.DEVNULL} | dict.fromkeys(streams, theirs)
    ):
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while piece := os.read(ours, 65536):
                shown += piece
    os.close(ours)
    return shown


@posix_only
def test_a_bar_shows_only_for_long_work_on_a_terminal(large, tmp_path):
    script = (
        "import vocabdump.cli.reporter as c, vocabdump.__main__ as m; c._BAR_DELAY = {}; m.main()"
    )

    def dump(delay, *more):
        return [
            sys.executable,
            "-c",
            script.format(delay),
            "dump",
            large,
            "-o",
            tmp_path / "out.json",
            *more,
        ]

    assert b"tokens/s" in on_a_terminal(dump(0))
    assert b"tokens/s" not in on_a_terminal(dump(3600))
    assert on_a_terminal(dump(0, "-q")) == b""
    assert b"tokens/s" not in subprocess.run(dump(0), capture_output=True, check=True).stderr


@posix_only
def test_a_terminal_gets_its_own_encoding_and_nothing_binary():
    shown = on_a_terminal(
        command("dump", SAMPLE, "--ids", "300,377"), env={"PYTHONIOENCODING": "gbk"}
    ).decode("gbk")
    assert '"你好"' in shown
    assert '"\\U0001f600"' in shown
    assert b"add -o" in on_a_terminal(command("dump", SAMPLE, "-f", "parquet"))


@posix_only
def test_reserved_tokens_fold_only_on_a_terminal(tmp_path, cli):
    path = write_byte_level(
        tmp_path, [], added_tokens=[added(256 + n, f"<|reserved_{n}|>") for n in range(50)]
    )
    assert b'256-305  "<|reserved_0|>" and 49 alike' in on_a_terminal(
        command("special", path, "--probe")
    )
    assert cli("special", path, "--probe").out.count("<|reserved_") == 50


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_standard_stream_does_not_change_the_exit_status():
    buffered = os.environ | {"PYTHONUNBUFFERED": ""}
    with open("/dev/full", "wb") as full:
        done = subprocess.run(
            command("search", SAMPLE, "好"), stdout=full, stderr=subprocess.PIPE, env=buffered
        )
        assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
        done = subprocess.run(
            command("search", SAMPLE, "好"), stdout=subprocess.PIPE, stderr=full, env=buffered
        )
        assert done.returncode == 0


def test_a_profiler_gets_its_result(tmp_path):
    profiled = [
        sys.executable,
        "-m",
        "cProfile",
        "-o",
        tmp_path / "profile",
        *command("dump", SAMPLE)[1:],
    ]
    subprocess.run(profiled, capture_output=True, check=True)
    assert (tmp_path / "profile").stat().st_size


@pytest.mark.parametrize("text", ["\0abc", "a\0bc", "\0\0ab", "a\0"])
def test_a_nul_on_stdin_is_not_taken_for_utf16(cli, text):
    assert cli("encode", SAMPLE, "-f", "json", stdin=text).json()["text"] == text


@pytest.mark.parametrize("name", ["decode", "encode", "count"])
def test_stdin_is_read_as_a_console_needs_it(monkeypatch, name):
    """Windows refuses a large read, and a read after the end of input would wait for more."""

    class Console(io.RawIOBase):
        lines = iter([b"300\n", b""])

        def readable(self):
            return True

        def readinto(self, buffer):
            assert len(buffer) <= 2**25
            line = next(self.lines)
            buffer[: len(line)] = line
            return len(line)

    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(Console()), "utf-8"))
    assert run([name, str(SAMPLE), "-q", "-o", os.devnull, "-f", "json"]) == 0
