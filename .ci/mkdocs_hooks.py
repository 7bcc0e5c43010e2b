"""What MkDocs needs to build the manual from a clone."""

import re
import shutil
import sys
import tempfile
from pathlib import Path

from mkdocs.structure.pages import Page

ROOT = Path(__file__).parents[1]
_LINK = re.compile(r"(?<!!)\[([^\]]+)\]\((\.\./[^)#]*)[^)]*\)")
_source = tempfile.TemporaryDirectory()


def on_pre_build(**_: object) -> None:
    """Copy the source into the package's true shape: mkdocstrings cannot follow setuptools' package-dir."""
    package = Path(_source.name, "cardgym")
    shutil.rmtree(package, ignore_errors=True)
    for folder, place in (("package", ""), ("envs", "envs"), ("agents", "agents"), ("cli", "cli")):
        shutil.copytree(ROOT / folder, package / place, ignore=shutil.ignore_patterns("__pycache__", "pretrained"))
    for file in package.rglob("*.py"):  # it shows a doctest as code only under the plural heading
        file.write_text(re.sub(r"(?m)^( +)Example:$", r"\1Examples:", file.read_text("utf-8")), "utf-8")


def on_startup(**_: object) -> None:
    sys.path.insert(0, _source.name)


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    """A link to a file outside docs/ works in the repository, but the site has no such file: keep only its text."""
    folder = (ROOT / "docs" / page.file.src_uri).parent

    def within_the_site(link: re.Match[str]) -> str:
        return link[0] if (folder / link[2]).resolve().is_relative_to((ROOT / "docs").resolve()) else link[1]

    return _LINK.sub(within_the_site, markdown)
