"""The pinned requirements keep up with the code. When one of these fails, run `make pins`."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.stack.template import ROOT

FUNCTIONS = "sam/function/requirements.txt"


def pins(path):
    lines = (ROOT / path).read_text().splitlines()
    requirements = [Requirement(line) for line in lines if line[0] not in "#."]
    return {pin.name: next(iter(pin.specifier)).version for pin in requirements}


def imports(*packages):
    """The distributions that these packages import when they run."""
    modules = set()
    for path in (path for package in packages for path in (ROOT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module.partition(".")[0])
    modules -= {*sys.stdlib_module_names, *packages}
    owners = packages_distributions()
    return {
        canonicalize_name(owners.get(module, [module])[0])
        for module in modules
        if not module.startswith(("mypy_boto3_", "_typeshed"))
    }


def test_the_pins_satisfy_the_project():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pinned = pins("requirements.txt")

    for requirement in map(Requirement, project["dependencies"]):
        assert pinned[canonicalize_name(requirement.name)] in requirement.specifier


def test_the_functions_ship_the_versions_that_are_tested():
    assert pins(FUNCTIONS).items() <= pins("requirements.txt").items()
    assert pins("requirements.txt").items() <= pins("requirements-dev.txt").items()


def test_the_functions_ship_what_they_import_and_nothing_of_the_command_line():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [each for extra in project["optional-dependencies"].values() for each in extra]
    needed = imports("handlers", "shared") - {Requirement(each).name for each in extras}

    assert needed <= set(pins(FUNCTIONS))
    assert not (imports("handlers", "shared", "sitekb") - needed) & set(pins(FUNCTIONS))
