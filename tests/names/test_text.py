"""Files as people save them, and text that is no template at all."""

import pytest
from downwind.names import in_code, in_text
from downwind.sources.code.python.markup import lower_template
from hypothesis import given, settings
from hypothesis import strategies as st

PIECES = (
    "{{ }} {% %} {# #} for in endfor with endwith macro endmacro include from import as set only = | : . , ( ) [ ] "
    "' \" x title 0 select from t where <a> </a> <<~SQL SQL #{ } // /* --"
).split()
STEMS = frozenset({"title"})


@pytest.mark.slow
@settings(max_examples=150)
@given(st.lists(st.sampled_from([*PIECES, " ", "\n", "x.title"]), max_size=40).map("".join))
def test_every_mention_is_on_a_line_that_spells_the_name(text):
    lines = in_text.hit_lines(text, STEMS)
    found = in_code.mentions_in(lower_template(text), STEMS, lines, classes=False)
    for path, kind in (("a.html", "template"), ("a.rb", "source"), ("a.xml", "settings")):
        found += in_text.mentions_in(path, text, STEMS, kind, remote=False)
    assert {one.line for one in found} <= set(lines)


def test_a_template_from_windows(repo):
    model = "from django.db import models\nclass Boat(models.Model):\n    hull_number = models.TextField()\n"
    page = "<p>\r\n{{ boat.hull_number }}\r\n".encode("utf-16")
    repo.commit({"yard/models.py": model, "yard/templates/a.html": page}).edit("yard/models.py", "hull_number", "hull")
    assert "yard/templates/a.html:2" in repo.verdict()[0]
