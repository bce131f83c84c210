import numpy as np
import pytest
from astropy.table import Table

from phatz import Refusal
from phatz.photometry.curves import read_curve
from phatz.photometry.filters import load_filter


@pytest.mark.parametrize(
    "text",
    [
        "4000 0\n4500.5 0.75\n5000 0.25\n",
        "# g band, measured in nm\n5000 0.25 1\n4500.5 0.75 1\n4000 0 1\n",
        "| lambda | pass |\n| 4000 | 0 |\n| 4500.5 | 0.75 |\n| 5000 | 0.25 |\n",
        '\ufeff"wavelength","response"\r\n"4000","0"\r\n"4500.5","0.75"\r\n"5000","0.25"\r\n,\r\n',
        "wavelength;response\n4000;0\n4500,5;0,75\n5000;0,25\n",
        "4000\t0\n4500,5\t0,75\n5000\t0,25\n",
        "Wavelength (nm),T\n400,0\n450.05,0.75\n500,0.25\n",
        "# WAVELENGTH_UNITS nanometres\n# made in 2020\n400 0\n450.05 0.75\n500 0.25\n",
        "# central wavelength 450 nm\n4000 0\n4500.5 0.75\n5000 0.25\n",
        "Filter 2\nlambda bare pass\n4000 0.1 0\n4500.5 0.9 0.75\n5000 0.4 0.25\n",
        "3\n1 4000 0\n2 4500.5 0.75\n3 5000 0.25\n",
        "# lambda is in Angstroms\n# the maker's header: Wavelength (nm) T\nlambda T\n4000 0\n4500.5 0.75\n5000 0.25\n",
        "# Mean wavelength (nm): 460\n4000 0\n4500.5 0.75\n5000 0.25\n",
        "# lambda_um throughput\n0.4 0\n0.45005 0.75\n0.5 0.25\n",
        "# %ECSV 1.0\n# - {name: wavelength, unit: nm}\n# schema\nwavelength response\n400 0\n450.05 0.75\n500 0.25\n",
    ],
)
def test_a_curve_as_people_save_it_reads_as_the_clean_one(tmp_path, text):
    (tmp_path / "g.txt").write_text(text, "utf-8")
    wavelength, values = read_curve(tmp_path / "g.txt")
    assert wavelength == pytest.approx([4000, 4500.5, 5000])
    assert values.tolist() == [0, 0.75, 0.25]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rows"),
        ("4000 0\noops 1\n5000 0.5\n6000 0\n", "oops"),
        ("4OOO 0.1\n4500 1\n5000 0.5\n6000 0\n", "4OOO"),
        ("w,T\n#N/A,0.1\n4500,1\n5000,0.5\n6000,0\n", "#N/A"),
        ("4000\n4500 1\n5000 0.5\n6000 0\n", "'4000' is not"),
        ("# wavelength,response\n4000.0\n4500.5,0.97\n", "'4000.0' is not"),
        ("oops 0.1\n4500 1\n5000 0.5\n6000 0\n", "oops"),
        ("4000;0.1\n4500 1\n5000 0.5\n6000 0\n", "4000;"),
        ("400 0\n450 1\n500 0\n", "in Å"),
        ("4000 0\n4500 nan\n5000 1\n", "finite"),
    ],
)
def test_a_curve_that_cannot_be_right_is_refused(tmp_path, text, cause):
    (tmp_path / "g.txt").write_text(text, "utf-8")
    with pytest.raises(Refusal, match=f"g.txt.*{cause}"):
        read_curve(tmp_path / "g.txt")


def test_kcorrects_curves_are_read_with_the_atmosphere():
    # Its vacuum column has a mean of 3531 Å.
    assert load_filter("sdss_u0").centre == pytest.approx(3551, abs=1)


@pytest.mark.parametrize("form", ["votable", "fits", "ascii.ecsv"])
def test_a_curve_in_a_table_is_read_with_its_unit(tmp_path, form):
    table = Table({"Transmission": [0, 0.75, 0.25], "Wavelength": [1.1, 1.2, 1.3]}, units={"Wavelength": "micron"})
    table.write(tmp_path / "J", format=form)
    wavelength, values = read_curve(tmp_path / "J")
    assert wavelength == pytest.approx([11_000, 12_000, 13_000])
    assert values.tolist() == [0, 0.75, 0.25]


def test_a_unit_may_stand_for_the_name_of_the_wavelengths(tmp_path):
    (tmp_path / "J.txt").write_text("Microns Throughput\n1.1 0\n1.2 0.5\n1.3 0\n")
    assert read_curve(tmp_path / "J.txt")[0] == pytest.approx([11_000, 12_000, 13_000])


def test_a_top_hat_keeps_its_sheer_edges(tmp_path):
    (tmp_path / "box.txt").write_text("4000 0\n4000 1\n5000 1\n5000 0\n")
    wavelength, values = read_curve(tmp_path / "box.txt")
    assert np.trapezoid(values, wavelength) == pytest.approx(1000, rel=1e-5)
