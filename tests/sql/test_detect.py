from downwind.sql.reading import detect
from hypothesis import given, settings
from hypothesis import strategies as st


@settings(max_examples=3)
@given(st.data())
def test_no_marker_is_lost_to_the_quick_look(data):
    for marker in (marker for markers in detect._MARKERS.values() for _, marker in markers):
        alternatives = detect._alternatives(marker)
        assert "|".join(one for _, one in alternatives) == marker
        for needed, one in alternatives:
            assert needed in data.draw(st.from_regex(one.replace(r"\b", ""), alphabet=st.characters(codec="ascii")))
