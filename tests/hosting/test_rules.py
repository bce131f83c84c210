import pytest

from phatz.hosting.rules import read_teams


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("teams.txt", "# registered\nLeiden\n\n Bonn, Köln \n"),
        ("teams.csv", 'Leiden\n"Bonn, Köln"\n'),
        ("teams.csv", '\ufeffSign-ups,\r\n,\r\nName,Team\r\nA,Leiden\r\nB,"Bonn, Köln"\r\nC,\r\n'),
        ("teams.csv", "sep=;\nteam;country\nLeiden;NL\nBonn, Köln;DE\n"),
        ("teams.csv", 'team,members\nLeiden,"A\nB"\n"Bonn,\nKöln",C\n'),
        ("teams.csv", "Leiden;NL\nBonn, Köln;DE\n"),
        ("teams.tsv", "team\tcountry\nLeiden\tNL\nBonn, Köln\tDE\n"),
    ],
)
def test_a_list_of_teams_as_people_save_it_gives_the_names(tmp_path, name, text):
    (tmp_path / name).write_text(text, "utf-8")
    assert read_teams(tmp_path / name) == ["Leiden", "Bonn, Köln"]
