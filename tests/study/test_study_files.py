import shutil

import pytest
from analyses import CASES, findings

import shelfwise as sw

PRICE = CASES["price"]


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_the_written_study_repeats_the_run_after_a_move(case, shelfwise, tmp_path):
    (first := tmp_path / "first").mkdir()
    flags = *case.flags, "--seed", "7", "--derive", "one=1"
    result = shelfwise(case.command, case.saved(first), *flags, "--json", "--out", first / "out")
    moved = shutil.move(first, tmp_path / "moved")
    assert findings(shelfwise("run", moved / "out" / "study.toml", "--json")) == findings(result)


def test_a_study_takes_a_specification_and_relative_paths(tmp_path):
    PRICE.saved(tmp_path)
    PRICE.data.head(1).write_csv(tmp_path / "new.csv")
    (tmp_path / "study.toml").write_text("""
        analysis = "price"
        data = "data.csv"
        out = "results"
        appraise = "new.csv"
        price = "price"
        exact-labels = true

        [specification]
        likelihood = { kind = "normal", sd = { sd = 1 } }
        terms = [
          { kind = "intercept", prior = { sd = 10 } },
          { kind = "slope", column = "log(size)", prior = { mean = 2, sd = 0.0001 } },
          { kind = "group", group = "brand", sd = 0.3 },
        ]
    """)
    answer = sw.run_study(tmp_path / "study.toml")
    per_sd = answer.fit.posterior["log(size)"].mean() * PRICE.data["size"].log().std(ddof=0)
    assert per_sd == pytest.approx(2, abs=0.001)
    assert answer.values["appraisals"].height == 1
    assert findings(sw.run_study(tmp_path / "results" / "study.toml").to_dict()) == findings(
        answer.to_dict()
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("analysis = ", "not valid TOML"),
        ('analysis = "prices"', "Did you mean 'price'"),
        ('analysis = "price"', "data ="),
        (
            'analysis = "price"\ndata = "data.csv"\nprice = "price"\ngrups = ["brand"]',
            "Did you mean 'groups'",
        ),
        (
            'analysis = "price"\ndata = "data.csv"\nprice = "price"\ngroup = "a"\ngroups = "b"',
            "twice",
        ),
        ('analysis = "price"\ndata = "data.csv"\nprice = 3', "Option 'price'"),
    ],
)
def test_a_faulty_study_names_the_cause(shelfwise, tmp_path, text, message):
    (tmp_path / "study.toml").write_text(text)
    assert message in shelfwise("run", tmp_path / "study.toml", status=2)
