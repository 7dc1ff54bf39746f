"""A language that is only a language file and a head."""

import lasyn
from lasyn.languages.shipped import FOLDER

INFORMAL, FORMAL = {"formality": "informal"}, {"formality": "formal"}
CASES = [
    ("Where do you live?", "Unde locuiți?", INFORMAL, "Unde locuiești?"),
    ("Tell me.", "Spuneți-mi, vă rog.", INFORMAL, "Spune-mi, te rog."),
    ("Don't deceive me.", "Nu mă înșelați.", INFORMAL, "Nu mă înșela."),
    ("Your cat is black.", "Pisica dvs. este neagră.", INFORMAL, "Pisica ta este neagră."),
    ("Who told you?", "Cine v-a spus?", INFORMAL, "Cine ți-a spus?"),
    ("I want to buy you one.", "Vreau să-ți cumpăr una.", FORMAL, "Vreau să vă cumpăr una."),
    ("Have you come to save me?", "Ai venit să mă salvezi?", FORMAL, "Ați venit să mă salvați?"),
    ("I am taller.", "Sunt mai înalt.", {"tense": "past"}, "Eram mai înalt."),
    ("Tom isn't hiding.", "Tom nu se ascunde.", {"tense": "future"}, "Tom nu se va ascunde."),
    (
        "He admitted it.",
        "El și-a recunoscut vina.",
        {"tense": "present"},
        "El își recunoaște vina.",
    ),
]


def test_formality_and_tense():
    sources, drafts, requests, wanted = map(list, zip(*CASES, strict=True))
    model = lasyn.load("t5-small-en-ro")
    found = model.revise(drafts, sources, requests=requests)
    assert [(each.text, each.status) for each in found] == [(each, "met") for each in wanted]
    assert model.revise("Am plecat ieri.", tense="future")[0].status == "failed"


def test_its_file_is_short():
    assert len((FOLDER / "ro.toml").read_text("utf-8").splitlines()) < 200
