"""Where the report answers TRIPOD+AI, and what only a study's authors can say."""

from eigenbrain.report.tables import Table, subgroup_rows
from eigenbrain.study.evaluation.result import Evaluation

GUIDELINE = "TRIPOD+AI (Collins et al. 2024)"


def _sample_size(result: Evaluation) -> str:
    if "learning_curve" in result.headline_metrics:
        return "Who was included; the learning curve"
    return "Who was included. --learning-curve shows whether more subjects would help"


def _sites(result: Evaluation) -> list[str]:
    if "held_out_sites" in result.headline_metrics:
        return ["Where it holds: each site held out", "How the sites differ"]
    if result.design.sites is not None:
        return ["Not examined with sites held out", "How the sites differ"]
    return ["Not examined: the study had no sites", "Whether several centres took part"]


def _subgroups(result: Evaluation) -> list[str]:
    if subgroup_rows(result.headline_metrics):
        return ["Where it holds: subgroups", "Which groups matter, and any that the sheet lacks"]
    return ["Not examined. --by names a column", "Which groups matter"]


def _output(result: Evaluation) -> list[str]:
    if result.design.counts:
        return ["Methods: priors and the rule for a call", "Why that rule suits the intended use"]
    return ["Methods: a number with a 95% range", "How large an error the intended use can bear"]


def checklist(result: Evaluation) -> Table:
    """A row for each group of the guideline's items, by their numbers there."""
    rows = [
        ["Origin of the data (5, 6)", "Counts only", "Source, dates, setting, who was eligible, treatments"],
        ["Preparation (7)", "How the files were read; Methods", "All processing before these files"],
        ["Outcome (8)", "Methods names it", "Its definition; who judged it, and whether blind to the inputs"],
        ["Predictors (9)", "Methods", "Acquisition; why these inputs and this atlas"],
        ["Size of the study (10)", _sample_size(result), "Why that size"],
        ["Gaps and exclusions (11, 20, 21)", "Who was included", "Anyone dropped before the sheet was made"],
        [
            "Models, folds and measures (12)",
            "Methods",
            "Whether they were fixed in advance; any other analyses tried",
        ],
        ["Differences between centres (12d, 23b)", *_sites(result)],
        ["Output and class balance (13, 15)", *_output(result)],
        ["Fairness (14)", *_subgroups(result)],
        [
            "A separate test cohort (16, 20c, 24)",
            "Not here: eigenbrain validate",
            "How it differs from this one",
        ],
        [
            "Code and model (18f, 22)",
            "The command; metrics.json; eigenbrain train saves the model",
            "Where others can get them",
        ],
        ["Performance (23a)", "How the models do", "-"],
        ["The rest (1-4, 17-19, 25-27)", "-", "Aims, ethics, funding, protocol, patients' part, discussion"],
    ]
    return Table(["Item", "In this report", "Left to the authors"], rows)
