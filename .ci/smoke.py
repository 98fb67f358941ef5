"""Run the main commands of an installed vocabdump, with only its default dependencies."""

import base64
import gzip
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import sentencepiece

SAMPLES = Path(__file__).resolve().parent.parent / "samples"
TINY = SAMPLES / "tiny"


def run(*arguments):
    command = [Path(sys.executable).with_name("vocabdump"), *arguments, "-q"]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout


def result(*arguments):
    return json.loads(run(*arguments, "-f", "json"))


records = result("dump", TINY)
assert records[300]["text"] == "你好"
assert run("dump", TINY, "-f", "parquet").startswith(b"PAR1")
assert '"你好"'.encode() in run("search", TINY, "--script", "Han")
assert result("decode", TINY, "280", "160")["text"] == result("ungarble", "ä½ł")["text"] == "你"
assert result("special", TINY, "--probe")["findings"] == []
assert result("special", TINY)["turn_end"] == 462
assert result("diff", TINY, TINY)["verdict"] == "identical"
assert (
    result("audit", TINY, "--weights-from", SAMPLES / "tiny.safetensors")["under_trained"][
        "flagged"
    ]
    == 3
)
assert 300 in json.loads(run("ban", TINY, "--script", "Han"))

with tempfile.TemporaryDirectory() as temporary:
    folder = Path(temporary)
    (folder / "words").write_text("the zebra and the zebra")
    words = result("count", TINY, folder / "words", "--list", "split-words")
    assert [(each["word"], each["saves"]) for each in words] == [
        (" zebra", 10)
    ]  # twice, six tokens become one
    lines = (
        b"%s %d\n" % (base64.b64encode(bytes.fromhex(each["hex"])), each["id"])
        for each in records[:460]
    )
    (folder / "ranks").write_bytes(b"".join(lines))
    model = json.loads((TINY / "tokenizer.json").read_bytes())["model"]
    (folder / "vocab.json").write_text(json.dumps(model["vocab"]))
    merges = (merge if isinstance(merge, str) else " ".join(merge) for merge in model["merges"])
    (folder / "merges.txt").write_text("\n".join(merges), encoding="utf-8")
    for source in ([TINY], [folder, "--split", "qwen2"], [folder / "ranks", "--split", "qwen2"]):
        assert result("explain", *source, "你好")["reachable"]
        assert result("audit", *source)["unreachable"]["pre_tokenizer"] == 1
    run("dump", TINY, "--ids", "300", "-o", folder / "data.parquet")
    assert result("count", TINY, folder / "data.parquet", "--field", "text")[0]["tokens"] == 1
    chat = json.dumps({"messages": [{"role": "user", "content": "你好"}]})
    (folder / "chat.gz").write_bytes(gzip.compress(f"{chat}\n{chat}\n".encode()))
    counts = result("count", TINY, folder / "chat.gz", "--field", "messages", "--chat")
    assert counts[0]["records"] == 2

with tempfile.TemporaryDirectory() as temporary:
    folder = Path(temporary)
    sentencepiece.SentencePieceTrainer.train(
        input=SAMPLES / "text.txt",
        model_prefix=folder / "pieces",
        hard_vocab_limit=False,
        minloglevel=2,
    )
    assert result("encode", folder / "pieces.model", "the token")["text"] == " the token"
