import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from signal import SIGINT
from threading import Event

import pytest

from commands import run, start
from lasyn.commands.streams import Arrivals

MODEL = "multi30k-de-en"
SLOW = {"jinja2", "fastapi", "uvicorn", "fairseq", "spacy", "transformers"}


@pytest.mark.parametrize(
    ("model", "sentence", "translation"),
    [(MODEL, "Ein Hund läuft.", "a dog runs."), ("t5-small-en-de", "It is cold.", "Es ist kalt.")],
)
def test_a_pipe_that_waits_gets_each_answer(model, sentence, translation):
    code = "import sys, lasyn.cli\ntry: lasyn.cli.main()\nfinally: print(*sys.modules)"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    argv = [sys.executable, "-c", code, "translate", model]
    with (
        ThreadPoolExecutor() as pool,
        subprocess.Popen(argv, text=True, env=environment, **pipes) as process,
    ):
        for source, expected in ((sentence, translation + "\n"), ("", "\n")):
            print(source, file=process.stdin, flush=True)
            assert pool.submit(process.stdout.readline).result(120) == expected
        process.send_signal(SIGINT)  # while its reader still waits on the pipe
        modules = set(process.stdout.read().split())
        assert process.wait() == 130
        assert "Traceback" not in process.stderr.read()
    assert "torch" in modules
    assert not modules & SLOW


@pytest.mark.parametrize("slowly", [False, True])
def test_templates_follow_a_named_pipe_and_are_counted(tmp_path, slowly):
    (tmp_path / "tags").write_text("DT NN VBZ VBG .\n")
    os.mkfifo(tmp_path / "pipe")
    flags = "--input", tmp_path / "pipe", "--tag-templates", tmp_path / "tags"
    process = start(tmp_path, "lasyn", "translate", MODEL, *flags)
    with (tmp_path / "pipe").open("w", encoding="utf-8") as pipe:
        print("Ein Hund läuft.", file=pipe, flush=True)
        while slowly and process.is_alive() and not (tmp_path / "out").read_text():
            process.join(0.05)
        print("Ein Mann.", file=pipe)
    process.join()
    assert (tmp_path / "out").read_text() == "a dog is running.\n" * slowly
    assert "pipe has 2 lines but" in (tmp_path / "err").read_text()
    assert process.exitcode == 1


def test_lines_that_have_come_are_one_batch():
    more = Event()

    def lines():
        yield from "abc"
        more.wait()
        yield "d"

    arrivals = Arrivals(lines(), 10)
    assert (list(arrivals.burst(0.3)), arrivals.ended) == (list("abc"), False)
    more.set()
    assert (list(arrivals.burst(None)), arrivals.ended) == (["d"], True)


def test_a_file_is_translated_in_full_batches():
    setup = """
import sys, lasyn.translator as module
translate = module.Translator.translate
def counted(self, lines, **options):
    print(len(lines), file=sys.stderr)
    return translate(self, lines, **options)
module.Translator.translate = counted
"""
    done = run("lasyn", "translate", MODEL, stdin="\n" * 2500, setup=setup)
    assert done.err.split() == ["0", "2000", "500"]
    assert done.out == "\n" * 2500
