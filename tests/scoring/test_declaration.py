import json
import shutil

from support import ROOT, cli

NEW = '''
from phatz.scoring.declaration import metric
from phatz.scoring.statistics import mean


@metric("ours.mae", source="Our paper")
def mae(sample):
    """Mean of |p − z|."""
    return mean(abs(sample.p - sample.z), sample.weight)
'''


def test_one_new_file_adds_a_metric_to_the_commands_and_the_pages(tmp_path):
    package = shutil.copytree(ROOT / "challenge" / "phatz", tmp_path / "phatz")
    shutil.copytree(ROOT / "reports", package / "bundled" / "reports")
    (package / "scoring" / "our_metrics.py").write_text(NEW, "utf-8")
    (tmp_path / "a.csv").write_text("id,z_phot,z_spec\n1,0.5,0.75\n2,1.5,1\n")
    scored = cli("score", "a.csv", "--truth", "a.csv", "--json", "--report", "pages", cwd=tmp_path)
    assert json.loads(scored.stdout)["metrics"]["ours.mae"] == 0.375
    assert "ours.mae" in (tmp_path / "pages" / "index.html").read_text("utf-8")
    assert "Our paper" in (tmp_path / "pages" / "metrics.html").read_text("utf-8")
