from downwind.sql.reading import detect
from hypothesis import given, settings
from hypothesis import strategies as st


@settings(max_examples=3)
@given(st.data())
def test_no_clue_is_lost_to_the_quick_look(data):
    for clue in (clue for clues in detect._CLUES.values() for _, clue in clues):
        alternatives = detect._alternatives(clue)
        assert "|".join(one for _, one in alternatives) == clue
        for needed, one in alternatives:
            assert needed in data.draw(st.from_regex(one.replace(r"\b", ""), alphabet=st.characters(codec="ascii")))
