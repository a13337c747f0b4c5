import re
import shutil
import subprocess
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from helpers import read_tsv, simulated

from eigenbrain import Cohort, evaluate, predict, train
from eigenbrain.report.figures import plot_roc

MARKUP, FORMULA = "<b>x</b> $a_$", "=1+1"


@pytest.fixture(scope="module", params=["regional", "connectomes"])
def folder(request, tmp_path_factory):
    out, (X, y) = tmp_path_factory.mktemp("pages"), simulated(request.param, classes=(MARKUP, FORMULA))
    columns = {
        "participant_id": [MARKUP, FORMULA, *range(28)],
        "group": y,
        "site": [MARKUP] * 15 + ["脳"] * 15,
    }
    cohort = Cohort.from_arrays(X, columns, regions=[f"{MARKUP}{n}" for n in range(12)])
    result = evaluate(
        cohort, "group", positive=FORMULA, models="auto", site="site", cv="1x3", permutations=3, out=out / "e"
    )
    assert len(plot_roc(result).axes[0].get_legend().texts) == 2
    predict(train(cohort, "group", positive=FORMULA), cohort, out=out / "p")
    return out


def test_users_text_stays_text_and_nothing_is_fetched(folder):
    for path in folder.glob("*/report.html"):
        page = BeautifulSoup(path.read_bytes(), "html.parser")
        assert not page.find_all(["b", "script"])
        assert MARKUP in page.text
        assert "research tool" in page.text
        addresses = [tag.get("src", tag.get("href", "data:")) for tag in page.find_all()]
        assert all(address.startswith(("data:", "#", "subjects/")) for address in addresses)
    for path in folder.glob("*/*.tsv"):
        assert not re.search(r"(^|\t)=", path.read_text(encoding="utf-8"), re.MULTILINE)
    assert f"'{FORMULA}" in read_tsv(folder / "p/predictions.tsv").participant_id.tolist()


def test_sections_come_in_order_with_every_figure(folder):
    page = BeautifulSoup((folder / "e/report.html").read_bytes(), "html.parser")
    figures = {path.stem: ElementTree.parse(path) for path in (folder / "e/figures").iterdir()}
    headings = [heading.text.split()[0] for heading in page.find_all("h2")]
    assert headings == ["Verdict", "Who", "How", "Where", "What", "Methods", "Appendix:", "Reporting"]
    assert len(page.find_all("img")) == len(figures)
    assert {"roc", "confusion", "calibration", "sites", "permutations", "pattern", "class_graphs"} < set(
        figures
    )
    assert "energy" in figures or {"embedding", "temperature"} < set(figures)
    assert np.any([MARKUP in (node.text or "") for node in figures["pattern"].iter()])


def test_pages_open_in_chromium_without_console_errors(folder, tmp_path):
    if not (browser := shutil.which("chromium")):
        pytest.skip("Chromium is not installed.")
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ]
    command = [browser, "--headless", "--no-sandbox", "--disable-gpu", *quiet, f"--user-data-dir={tmp_path}"]
    for path in folder.glob("*/report.html"):
        shown = subprocess.run(
            [*command, "--enable-logging=stderr", "--dump-dom", path.as_uri()],
            capture_output=True,
            timeout=120,
        )
        assert b"research tool" in shown.stdout
        assert b"CONSOLE" not in shown.stderr


def test_no_command_line_claims_to_repeat_a_selection(tmp_path):
    values, labels = simulated("regional", 30, seed=1)
    table = pd.DataFrame(values[..., 0], index=[f"s{row}" for row in range(30)]).add_prefix("area")
    table.to_csv(tmp_path / "values.csv", index_label="participant_id")
    table.assign(group=labels)[["group"]].to_csv(tmp_path / "sheet.csv", index_label="participant_id")
    cohort = Cohort.read(tmp_path / "sheet.csv", regional=tmp_path / "values.csv")
    options = {"positive": "patient", "models": "logistic", "cv": "1x2", "jobs": 1}
    assert evaluate(cohort, "group", **options).metrics["command"].startswith("eigenbrain evaluate ")
    assert evaluate(cohort[2:], "group", **options).metrics["command"].startswith("eigenbrain.evaluate(")


def test_the_report_on_graphs_speaks_of_no_persons_or_scans(tmp_path):
    graphs = [nx.watts_strogatz_graph(12 + n % 5, 4, [0.1, 0.6][n % 2], seed=n) for n in range(20)]
    cohort = Cohort.from_arrays(graphs, {"group": ["a", "b"] * 10})
    evaluate(cohort, "group", positive="b", models="auto", cv="2x2", jobs=1, out=tmp_path)
    text = BeautifulSoup((tmp_path / "report.html").read_bytes(), "html.parser").body.text
    assert "in 20 graphs" in text
    assert not re.findall(r"person|scan", text, re.IGNORECASE)
