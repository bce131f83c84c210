import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from phatz.tables.ids import IdIndex

SMALL = st.integers(-5, 20)
IDS = st.lists(SMALL, unique=True).map(lambda ids: np.array(ids, np.int64)) | st.lists(
    SMALL | st.integers(2**63, 2**63 + 3) | st.sampled_from(["a", "ab", "李"]), unique=True
).map(lambda ids: np.array(ids, object))


@given(IDS, IDS)
def test_ids_of_any_kind_are_found_as_a_dict_finds_them(known, wanted):
    rows = {value: row for row, value in enumerate(known.tolist())}
    assert IdIndex(known).locate(wanted).tolist() == [rows.get(value, -1) for value in wanted.tolist()]
