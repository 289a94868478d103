"""Gathers the licences of everything that a bundle holds into one text file."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from importlib.metadata import distributions
from pathlib import Path

NOTICES = "THIRD-PARTY-LICENCES.txt"
_KEPT_HERE = Path(__file__).with_name("licences")
"""For what comes without its licence."""
_NAME = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_CODE = (".py", ".pyc", ".pyi")


def write_notices(path: Path, site: Path, home: Path) -> None:
    """`site` holds the libraries, and `home` the interpreter."""
    sections = [_section("Notices", sorted(_KEPT_HERE.iterdir())), *_interpreter(home), *_libraries(site)]
    path.write_text("".join(sections), "utf-8")


def add_debian_notices(path: Path, packages: Iterable[str]) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.writelines(_section(name, [Path("/usr/share/doc", name, "copyright")]) for name in packages)


def _interpreter(home: Path) -> Iterator[str]:
    yield _section("Python", [*home.glob("LICENSE*.txt"), *home.glob("lib/python3*/LICENSE.txt")])
    # Conda keeps the libraries that Python links to in packages of their own.
    for record in sorted(home.glob("conda-meta/*.json")):
        package = Path(json.loads(record.read_text("utf-8"))["extracted_package_dir"])
        yield _section(record.stem, sorted(package.glob("info/licenses/**/*")))


def _libraries(site: Path) -> Iterator[str]:
    for library in sorted(distributions(path=[str(site)]), key=lambda library: library.name.lower()):
        about = library.metadata
        terms = about.get_all("License-Expression") or about.get_all("License") or [""]
        files = [file for file in library.files or () if _NAME.search(str(file)) and file.suffix not in _CODE]
        yield _section(f"{library.name} {library.version}\n{terms[0]}", [site / file for file in files])


def _section(title: str, files: Iterable[Path]) -> str:
    texts = [file.read_text("utf-8", "replace") for file in files if file.is_file()]
    return "\n\n".join(["=" * 79, title.strip(), *texts, ""])
