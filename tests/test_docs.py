"""The README and the manual run as they are shown, and name all that is public."""

import asyncio
import inspect
import re
import shlex
from pathlib import Path

import httpx
import manual_files
import pytest

import shelfwise as sw
from shelfwise.app.routes import make_app
from shelfwise.app.serving import open_pages
from shelfwise.cli import main
from shelfwise.cli.main import app

ROOT = Path(__file__).parent.parent
PAGES = {
    page.stem: page for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")]
}
GUIDES = {"price": "prices", "ratings": "ratings", "choice": "choice", "promo": "promotion"}
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
SCRIPT = re.compile(r"\b(?:benchmarks|scripts|tests|validation)/[\w/.-]*\w")
OTHER_PROGRAMS = ("dask", "pip", "pytest", "git", "ssh", "apt-get")

each_page = pytest.mark.parametrize("page", sorted(PAGES))


def text(page):
    return PAGES[page].read_text()


def spans(markdown):
    """What is in backticks, outside the blocks."""
    return re.findall(r"`([^`]+)`", BLOCK.sub("", markdown))


def names_in(*pages):
    """The words that begin a span, or follow a dot at its start, as in `fit.save(path)`."""
    starts = (re.match(r"[\w.]*", span)[0] for page in pages for span in spans(text(page)))
    return {name for start in starts for name in start.split(".")}


def commands(block):
    """Each command's words, with the lines shown as its output if the block has prompts."""
    block = block.replace("\\\n", "")
    entries = block[2:].split("\n$ ") if block.startswith("$ ") else block.splitlines()
    for line, *output in (entry.splitlines() for entry in entries if entry.strip()):
        yield shlex.split(line, comments=True), output


def wording(output):
    """Without the figures, which differ by machine, or the layout."""
    return " ".join(re.sub(r"[-+]?\d[\d,.]*", "#", output).split())


def assert_keys_are_documented(answer):
    assert set(answer.to_dict()) - names_in("json", GUIDES[answer.analysis]) == set()


@pytest.fixture(scope="module")
def files():
    return manual_files.simulate()


@pytest.fixture
def folder(files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, table in files.items():
        table.write_csv(name)


class Reader:
    """Follows one page from top to bottom."""

    def __init__(self, shelfwise, files):
        self.shelfwise, self.files = shelfwise, files
        self.names = {"__name__": "__main__"}
        self.served = ()

    def follow(self, language, block):
        if language == "python":
            exec(block, self.names)
            assert "fit" not in self.names or self.names["fit"].converged
        elif language == "csv":
            assert block.split("\n")[0].split(",") in [one.columns for one in self.files.values()]
        elif language == "toml":
            Path("study.toml").write_text(block)
            assert sw.run_study("study.toml").converged
        else:
            for words, shown in commands(block):
                if words[:1] == ["curl"]:
                    server = httpx.ASGITransport(make_app(open_pages(self.served)))
                    reply = asyncio.run(httpx.AsyncClient(transport=server).get(words[-1]))
                    assert reply.status_code == 200
                elif words and Path(words[0]).name == "shelfwise":
                    self.run(words[1:], shown)

    def run(self, arguments, shown):
        _, parsed, _ = app.parse_args(arguments)
        if arguments[0] == "serve":  # it would never return
            self.served = parsed.args
        elif arguments[0] != "example" and "--scheduler" not in arguments:  # these use a network
            output = wording(str(self.shelfwise(*arguments)))
            for line in shown:
                assert wording(line.strip("…")) in output


@pytest.mark.parametrize("page", [page for page in sorted(PAGES) if BLOCK.search(text(page))])
@pytest.mark.usefixtures("folder")
def test_the_page_runs_as_shown(page, shelfwise, files, monkeypatch):
    show = main.show_answer

    def check_and_show(answer, json):
        assert_keys_are_documented(answer)
        return show(answer, json)

    monkeypatch.setattr(main, "show_answer", check_and_show)
    reader = Reader(shelfwise, files)
    for language, block in BLOCK.findall(text(page)):
        reader.follow(language, block)


@pytest.mark.usefixtures("folder")
def test_the_keys_that_no_command_shown_asks_for_are_documented(files):
    votes = sw.fit_ratings("votes.csv", counts=manual_files.STARS, id="Number", linear=True)
    assert_keys_are_documented(
        votes.answer("new.csv", collection="mine.csv", outside="critics.csv")
    )
    panel = files["panel.csv"].with_columns(Income=files["panel.csv"]["Shopper"] % 7)
    choices = sw.fit_choices(
        panel,
        household="Shopper",
        choice="Bought",
        traits="Income",
        holdout="last",
        compare_responses=True,
    )
    assert_keys_are_documented(choices.answer())


def test_every_public_name_is_in_the_reference():
    assert set(sw.__all__) - names_in("python") == set()


@pytest.mark.parametrize("kind", [sw.PriceFit, sw.RatingsFit])
def test_the_reference_lists_the_questions_that_a_fit_takes(kind):
    arguments = list(inspect.signature(kind.answer).parameters)[1:]
    assert f"answer({', '.join(arguments)})" in spans(text("python"))


@pytest.fixture(scope="module")
def options():
    """The spellings of each option of each command, such as --loyalty and --no-loyalty."""
    names = [name for name in app if not name.startswith("-")]
    return [
        set(filter(FLAG.fullmatch, argument.names))
        for name in names
        for argument in app[name].assemble_argument_collection()
        if any(map(FLAG.fullmatch, argument.names))
    ]


def test_every_command_and_flag_is_in_the_manual(options):
    assert {name for name in app if not name.startswith("-")} - names_in("commands") == set()
    named = {flag for page in PAGES for span in spans(text(page)) for flag in FLAG.findall(span)}
    assert len(options) > 100
    assert [spellings for spellings in options if not spellings & named] == []


@each_page
def test_the_flags_scripts_and_targets_named_exist(page, options):
    blocks = "".join(block for _, block in BLOCK.findall(text(page))).replace("\\\n", "")
    code = [*spans(text(page)), *blocks.splitlines()]
    paths = [ROOT / path for line in code for path in SCRIPT.findall(line)]
    assert [path for path in paths if not path.exists()] == []

    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    for line in code:
        for words in re.findall(r"^(?:\$ )?make((?: [a-z]+)+)", line):
            assert set(words.split()) <= set(targets)

    # A page may also name the flags of the scripts that it names.
    scripts = [path for path in paths if path.suffix == ".py"]
    scripts += [ROOT / "validation/__main__.py"] * ("-m validation" in text(page))
    known = {"--help", "--version"}.union(*options)
    known |= set(FLAG.findall("".join(script.read_text() for script in scripts)))
    ours = [line for line in code if not line.removeprefix("$ ").startswith(OTHER_PROGRAMS)]
    assert {flag for line in ours for flag in FLAG.findall(line)} - known == set()


@each_page
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text(page)):
        target = PAGES[page].parent / file if file else PAGES[page]
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.+)", BLOCK.sub("", target.read_text()), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", line).lower().replace(" ", "-") for line in headings]
            assert anchor in anchors, (file, anchor)
