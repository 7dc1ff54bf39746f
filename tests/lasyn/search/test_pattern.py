import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lasyn.errors import InputError
from lasyn.search.automata.pattern import compile_pattern
from lasyn.text.tagset import TagSet

NAMES = ["NN", "NNS", "VBZ", "DT", "$,", "$(", "$", "PRP", "PRP$", "-LRB-", ".", "''", "(", "_"]
TAGS = TagSet.of_variant("tied", NAMES)


def matches(pattern, sentence, forbidden=()):
    return compile_pattern(pattern, TAGS, forbidden).accepts(
        [TAGS.ids[t] for t in sentence.split()]
    )


@pytest.mark.parametrize(
    ("pattern", "yes", "no"),
    [
        ("$, PRP$ -LRB- . ''", "$, PRP$ -LRB- . ''", "$, PRP -LRB- . ''"),
        ("($(|$)+ $ (NN)", "$( $ $ NN", "$( NN"),
        (r"\( \_ _", "( _ NN", "( NN NN"),
        (".*", ". .", "NN"),
        ("[^NN NNS]*", "DT VBZ", "DT NNS"),
        ("DT NN|VBZ", "VBZ", "DT VBZ"),
        ("_{2, 3}", "DT NN NN", "DT NN NN NN"),
        ("  DT\u00a0NN?\t", "DT", "NN"),
    ],
)
def test_syntax(pattern, yes, no):
    assert matches(pattern, yes)
    assert not matches(pattern, no)


def test_forbidden_tags_combine_with_a_pattern():
    assert matches("DT _*", "DT NN", ["NNS"])
    assert not matches("DT _*", "DT NNS", ["NNS"])
    with pytest.raises(InputError, match="no sentence can match without forbidden tags"):
        compile_pattern("_* NN _*", TAGS, ["NN"])


def test_equivalent_states_are_merged():
    assert len(compile_pattern("(_* | NN*) VBZ _*", TAGS).next) == 2


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("DT vbz", "unknown tag vbz; the model's nearest are VBZ"),
        ("<cont>", "unknown tag"),
        ("(DT NN", r"column 7: expected \) but the pattern ends"),
        ("DT)", "column 3: expected nothing more"),
        ("* DT", "column 1: expected a tag but found"),
        ("", "expected a tag"),
        ("[^_]", "no sentence can match"),
        ("NN{0}", "no sentence can match"),
        ("NN{3,2}", "write a count"),
        ("(" * 41 + "NN" + ")" * 41, "nest deeper than 40"),
        ("((NN{99}){99}){99}", "more than 400 tags"),
        ("_* NN _{30}", "more than 1,000 states"),
        ("NN " * 2000, "longer than 4,000"),
    ],
)
def test_refusals(pattern, message):
    with pytest.raises(InputError, match=message):
        compile_pattern(pattern, TAGS)


fragments = st.sampled_from([*NAMES, *"()[]|*+?{},^\\ 0129", "[^", "{2}", "{9999}", " _"])


@settings(max_examples=1500)
@given(st.text() | st.lists(fragments, max_size=25).map("".join))
def test_any_string_gives_an_automaton_or_one_line(pattern):
    try:
        automaton = compile_pattern(pattern, TAGS)
    except InputError as error:
        assert len(str(error).splitlines()) == 1
    else:
        assert automaton.distance.max() <= 400
