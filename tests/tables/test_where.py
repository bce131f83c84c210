import numpy as np
import pytest

from phatz import Refusal
from phatz.tables.where import Expression

COLUMNS = {"a": np.array([1.0, 2.0, np.nan]), "b": np.array([3, 2, 1]), "field": np.array([b"deep ", b"wide", b"deep"])}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a < 2", [1, 0, 0]),
        ("0 < a - b + 1 <= 1", [0, 1, 0]),
        ("a > 1 & b < 3 | b == 3", [1, 1, 0]),
        ("not (b >= 2) or a ** 2 == 4", [0, 1, 1]),
        ("field == 'deep'", [1, 0, 1]),
    ],
)
def test_a_cut_compares_columns(text, expected):
    assert Expression(text).mask(COLUMNS).tolist() == expected


@pytest.mark.parametrize(
    "text",
    [
        "print(a)",
        "a.real > 0",
        "a[0] > 0",
        "[a for a in b]",
        "lambda: 1",
        "a <",
        "c > 1",
        "a + 1",
        "'x' * 9 ** 9 ** 9",
        "(" * 500,
    ],
)
def test_a_cut_can_do_nothing_else(text):
    with pytest.raises(Refusal, match="The cut"):
        Expression(text).mask(COLUMNS)


def test_a_name_may_have_dots_or_stand_in_back_quotes():
    columns = {
        "spec.FLAG": np.array([2, 3, 4]),
        "g-r": np.array([0.0, 1.0, 2.0]),
        "kind": np.array(["a.b", "a.b", "c"]),
    }
    assert Expression("spec.FLAG > 2 and `g-r` > 1.e-1 and kind == 'a.b'").mask(columns).tolist() == [0, 1, 0]
