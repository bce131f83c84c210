import pytest

from phatz import Refusal
from phatz.photometry.curves import read_curve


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
        ("400 0\n450 1\n500 0\n", "in Å"),
        ("4000 0\n4500 nan\n5000 1\n", "finite"),
    ],
)
def test_a_curve_that_cannot_be_right_is_refused(tmp_path, text, cause):
    (tmp_path / "g.txt").write_text(text, "utf-8")
    with pytest.raises(Refusal, match=f"g.txt.*{cause}"):
        read_curve(tmp_path / "g.txt")
