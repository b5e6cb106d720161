"""Prints pip constraints that hold each dependency at the lowest version which pyproject.toml allows."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())["project"]
for requirements in (project["dependencies"], *project["optional-dependencies"].values()):
    for requirement in requirements:
        bound = re.match(r"([\w.-]+)(?:\[\w+\])?>=([\d.]+)", requirement)
        # Another torch can be a download of several GB, so it stays at the version in constraints.txt.
        if bound and bound[1] != "torch":
            print(f"{bound[1]}=={bound[2]}")
