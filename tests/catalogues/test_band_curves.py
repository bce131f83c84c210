import itertools

import numpy as np
import pytest

from layouts import survey
from phatz import Refusal
from phatz.catalogues.read import open_catalogue


def curve(folder, name, centre):
    np.savetxt(folder / name, np.c_[centre * np.array([0.9, 0.95, 1.05, 1.1]), [0, 1, 1, 0]])
    return str(folder / name)


def centres(table, filters, **options):
    found = open_catalogue(table, filters=",".join(filters), **options)
    return {band: round(found.filters[band].centre, -2) for band in found.names}


@pytest.mark.parametrize("filters", list(itertools.permutations(["hsc2017-g", "hsc2017-z", "hsc2017-y"])))
def test_each_curve_goes_to_the_band_that_it_names_and_the_pairing_is_printed(filters, caplog):
    caplog.set_level("INFO")
    assert list(centres(survey("y z g"), filters).items()) == [("g", 4800), ("z", 8900), ("y", 9800)]
    assert "z = hsc2017-z" in caplog.text


def test_curves_that_name_no_band_go_by_wavelength(tmp_path):
    filters = [curve(tmp_path, "a.txt", 7600), curve(tmp_path, "b.txt", 4700), curve(tmp_path, "c.txt", 6200)]
    assert centres(survey(), filters) == {"g": 4700, "r": 6200, "i": 7600}
    with pytest.raises(Refusal, match=r"cannot be paired.*K=CURVE"):
        centres(survey("g r K"), filters)
    assert centres(survey("g r K"), [f"K={filters[0]}", *filters[1:]])["K"] == 7600


def test_bands_of_unknown_names_take_curves_in_an_order_that_is_stated_or_that_the_data_confirm(tmp_path):
    blue, green, red = (curve(tmp_path, f"{centre}.txt", centre) for centre in (4000, 6000, 8000))
    table = survey("one two three", rows=300)
    assert centres(table, [blue, green, red]) == {"one": 4000, "two": 6000, "three": 8000}
    with pytest.raises(Refusal, match="cannot be paired"):
        centres(table, [green, blue, red])
    assert list(centres(table, [green, blue, red], bands="one,two,three")) == ["two", "one", "three"]


def test_an_infrared_curve_in_nanometres_is_not_taken_for_an_ultraviolet_one(tmp_path):
    with pytest.raises(Refusal, match=r"band Ks lies at 2,1.. Å.*nm"):
        centres(survey("g Ks"), ["hsc2017-g", curve(tmp_path, "Ks.dat", 2150)])


def test_eazys_list_gives_curves_by_number(tmp_path):
    rows = "".join(
        f"3 my/{n}.res lambda_c= {c}\n1 {c - 99} 0\n2 {c} 1\n3 {c + 99} 0\n" for n, c in (("i", 7700), ("g", 4800))
    )
    path = tmp_path / "FILTER.RES.mine"
    path.write_text(rows)
    assert centres(survey("g i"), [f"{path}:1", f"{path}:2"]) == {"g": 4800, "i": 7700}
    assert centres(survey("g i"), [str(path)]) == {"g": 4800, "i": 7700}
    with pytest.raises(Refusal, match="numbered from 1 to 2"):
        centres(survey("g i"), [f"{path}:1", f"{path}:3"])
    with pytest.raises(Refusal, match=r"like FILTER\.RES:3"):
        centres(survey("g i"), [f"g={path}"])
