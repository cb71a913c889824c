"""What the lexer makes of things that are opened and never closed."""

import pytest
from downwind.sql.lexing.tokens import tokenize


@pytest.mark.parametrize(
    ("dialect", "sql", "expected"),
    [
        ("postgres", "a /* b /* c */ d */ e", ["a", "e"]),
        ("postgres", "a /* b /* c */ d", ["a", "d"]),
        ("postgres", "/* a */ b /* c; d", ["b", "/", "*", "c", ";", "d"]),
        ("mysql", "a /* b /* c */ d", ["a", "d"]),
        ("postgres", "$a$ b; $c$ d; $c$ e", ["$", "a$", "b", ";", "$c$ d; $c$", "e"]),
        ("postgres", "$$$$ a $$", ["$$$$", "a", "$", "$"]),
        ("mysql", r"\' a; 'b\'c'", ["\\", "'", "a", ";", r"'b\'c'"]),
    ],
)
def test_what_is_never_closed_hides_nothing_after_it(dialect, sql, expected):
    assert [sql[one.start : one.end] for one in tokenize(sql, dialect)] == expected
