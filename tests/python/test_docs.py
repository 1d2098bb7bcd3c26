"""Runs the examples of the README and of docs/, a page at a time, in order, in an empty folder.

- A fenced `python` block runs, and shares its names with the page's other blocks.
- In a fenced `sh` block, or after `$ ` in a `console` block, a command that calls rhoflow runs. One that
  installs or builds is for scripts/test-install, and here need only name a script that exists.
- The lines below such a command are all that it prints, where `...` stands for any lines. Their numbers
  may differ, but a result that is shown to three digits must be right to a quarter, unless it is tiny.
- A fenced `toml` block must be accepted as a run file.
- An indented line that starts with `rhoflow ` runs too. Those of the gallery are cut short.
- A page may use the files of `ASSUMED` without making them.
- Other blocks do not run, nor does one after the line `<!-- not run: why -->`.
"""

import os
import re
import subprocess
from pathlib import Path
from textwrap import dedent

import pytest

import rhoflow

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/**/*.md"))]
GALLERY = ROOT / "docs/gallery.md"
BLOCK = re.compile(
    r"^(<!-- not run: .+ -->\n+)?(?:```(\w*)\n((?s:.*?))^```$|((?:    rhoflow .*\n)+))", re.MULTILINE
)
NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?")
RUNS = re.compile(r"(^|&& |\| )((build/)?rhoflow|cat) ")

CARS = "name,weight,power,mpg\n" + "".join(f"car{k},{k + 1},{k % 3},{30 - 2 * k}\n" for k in range(5))
CARS_KEYS = 'data = { file = "cars.csv", ignore = ["name"], standardize = true }\nsolver.until = 10\n'
ASSUMED = {
    "cars.csv": lambda path: path.write_text(CARS),
    "new-cars.csv": lambda path: path.write_text(CARS),
    "cars.toml": lambda path: path.write_text(CARS_KEYS),
    "cars.h5": lambda path: rhoflow.run("cars.toml", output=path),
}


def blocks(page):
    found = BLOCK.findall(page.read_text())
    kept = [(kind, text) if text else ("sh", dedent(lines)) for mark, kind, text, lines in found if not mark]
    return [(kind, text) for kind, text in kept if kind in RUNNERS]


def run_commands(text, names):
    printed = ""
    for line in text.replace("\\\n", "").splitlines():
        if line.startswith("scripts/"):
            assert os.access(ROOT / line.split()[0], os.X_OK), line
        elif RUNS.search(line):
            done = subprocess.run(line, shell=True, capture_output=True, text=True, check=False)
            assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
            printed += done.stderr + done.stdout
    return printed


def pattern_of(line):
    if line == "...":
        return r"(?:.*\n)*?"
    return f"({NUMBER.pattern})".join(map(re.escape, NUMBER.split(line))) + r"\n"


def is_result(number):
    """Counts, timings and errors near rounding vary with the processor."""
    digits = number.partition("e")[0].lstrip("-0.").replace(".", "")
    return "." in number and len(digits) >= 3 and 1e-5 < abs(float(number)) < 1


def agrees(shown, printed):
    shown, printed = ([" ".join(line.split()) for line in text.splitlines()] for text in (shown, printed))
    match = re.fullmatch("".join(map(pattern_of, shown)), "".join(f"{line}\n" for line in printed))
    return match is not None and all(
        float(real) == pytest.approx(float(number), rel=0.25)
        for number, real in zip(NUMBER.findall(" ".join(shown)), match.groups(), strict=True)
        if is_result(number)
    )


def run_session(text, names):
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text.replace("\\\n", ""), re.MULTILINE):
        printed = run_commands(command, names)
        assert not shown or agrees(shown, printed), f"$ {command}\n{printed}"


def parse_run_file(text, names):
    Path("from-the-page.toml").write_text(text)
    rhoflow._core.load_config(Path("from-the-page.toml"), [], rhoflow._core.Own())


RUNNERS = {"python": exec, "sh": run_commands, "console": run_session, "toml": parse_run_file}


def cut_short(commands):
    """tests/cli/flows checks what the gallery's examples show."""
    keys = "--set output.kernel_points=4 --set output.frames=2"
    commands = re.sub("rhoflow (run|limit|sweep) .*", rf"\g<0> {keys} --set solver.until=0.01", commands)
    commands = commands.replace("--accuracy 1e-4", "--accuracy 0.1")
    return re.sub("rhoflow anneal .*", r"\g<0> --decays 0.1", commands)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: str(page.relative_to(ROOT))
)
def test_the_examples_run(page, program, monkeypatch):
    monkeypatch.setenv("PATH", f"{program.path.parent}{os.pathsep}{os.environ['PATH']}")
    Path("build").symlink_to(program.path.parent)
    Path("examples").symlink_to(ROOT / "examples")
    whole = page.read_text()
    for name, make in ASSUMED.items():
        if name.endswith((".csv", ".toml")) or (name in whole and f"-o {name}" not in whole):
            make(Path(name))
    names = {}
    for kind, text in blocks(page):
        RUNNERS[kind](cut_short(text) if page == GALLERY else text, names)


def test_a_transcript_is_held_to_its_words_its_lines_and_its_results():
    printed = "12 steps\nloss 0.00172\ndone\n"
    assert agrees("...\nloss  0.00171\n...\n", printed)
    assert agrees("13 steps\n...\ndone\n", printed)
    assert not agrees("...\nloss 0.00272\n...\n", printed)
    assert not agrees("...\nLoss 0.00172\n...\n", printed)
    assert not agrees("12 steps\ndone\n", printed)


def test_the_quoted_refusal_is_the_real_one():
    Path("cars.csv").write_text("cylinders,weight,horsepower,mpg\n" + "4,2,90,30\n" * 32 + "4,2,?,30\n")
    with pytest.raises(rhoflow.InputError) as refusal:
        rhoflow.run({"data.file": "cars.csv"}, output=False)
    message = str(refusal.value)
    page = (ROOT / "docs/guides/data-files.md").read_text()
    assert message[message.index("cars.csv") :] in " ".join(page.split())


def links(page):
    """The file and the heading that each link inside the project points to."""
    found = re.findall(r"]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text())
    return [((page.parent / path).resolve() if path else page, heading) for path, heading in found]


def headings(page):
    """As GitHub spells them in a link."""
    found = re.findall("^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in found]


def test_every_link_leads_to_a_file_and_a_heading():
    broken = [
        (str(page), str(target), heading)
        for page in [*PAGES, ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"]
        for target, heading in links(page)
        if not target.exists() or (heading and heading not in headings(target))
    ]
    assert broken == []


def test_every_page_is_in_the_index_and_every_picture_on_a_page():
    index = ROOT / "docs/README.md"
    assert set(PAGES) - {target for target, _ in links(index)} == {ROOT / "README.md", index}
    assert set(ROOT.glob("docs/**/*.png")) <= {target for page in PAGES for target, _ in links(page)}


def test_every_example_is_in_the_gallery():
    examples = {*ROOT.glob("examples/*.toml"), *ROOT.glob("examples/deep/*.toml")}
    assert {ROOT / name for name in re.findall(r"examples/\S+\.toml", GALLERY.read_text())} == examples
