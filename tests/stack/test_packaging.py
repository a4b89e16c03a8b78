"""The pinned requirements keep up with the code. When one of these fails, run `make pins`."""

import ast
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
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


def extras():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    listed = project["optional-dependencies"].values()
    return {canonicalize_name(Requirement(each).name) for extra in listed for each in extra}


def test_the_pins_satisfy_the_project():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pinned = pins("requirements.txt")

    for requirement in map(Requirement, project["dependencies"]):
        assert pinned[canonicalize_name(requirement.name)] in requirement.specifier


def test_the_functions_ship_the_versions_that_are_tested():
    assert pins(FUNCTIONS).items() <= pins("requirements.txt").items()
    assert pins("requirements.txt").items() <= pins("requirements-dev.txt").items()


def test_the_functions_ship_what_they_import_and_nothing_of_the_command_line():
    needed = imports("handlers", "shared") - extras()

    assert needed <= set(pins(FUNCTIONS))
    assert not (imports("handlers", "shared", "sitekb") - needed) & set(pins(FUNCTIONS))


@pytest.mark.slow
def test_what_the_functions_load_needs_no_extra():
    """An extra's packages are not shipped, so only a local corpus may come to import them."""
    lazy = "shared.run.crawl", "shared.graph.extraction", "shared.models.converse"
    handlers = [f"handlers.{name}" for name in ("crawl", "dispatch", "normalize", "reconcile")]
    code = f"import sys, {', '.join([*handlers, *lazy])}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    owners = packages_distributions()

    assert not {canonicalize_name(name) for m in loaded for name in owners.get(m, [])} & extras()
