"""Holds a stack's resolved resources against CloudFormation's schemas, as cfn-lint bundles them.

After a release, `python -m tests.stack.schemas > tests/stack/released.json` records the stack that
later templates must update in place.
"""

import json

from cfnlint.api import ManualArgs, lint
from cfnlint.schema import PROVIDER_SCHEMA_MANAGER

from tests.stack.template import REGION, Deployment

# Defaults, and what brings the resources that the defaults leave out.
RELEASED = {"Seeds": "example.com", "CustomerId": "hl_1a2b3c4d", "AlertEmail": "ops@example.com"}


def errors(deployments):
    """Lint them as one template, with each distinct resource once, as a lint takes seconds."""
    resources = {}
    for number, deployment in enumerate(deployments):
        for name, properties in deployment.resources.items():
            resource = {"Type": deployment.declared[name]["Type"], "Properties": properties}
            if resource not in resources.values():
                resources[f"{name}{number}"] = resource
    # Warnings are about style, and E3019 about the names that the deployments share.
    config = ManualArgs(regions=[REGION], ignore_checks=["W", "E3019"])
    found = lint(json.dumps({"Resources": resources}), config=config)
    return [f"{each.path} {each.message}" for each in found]


def own_permissions(kind):
    """Name what CloudFormation may ask of a resource's own service, to manage that resource."""
    handlers = PROVIDER_SCHEMA_MANAGER.get_resource_schema(REGION, kind).schema["handlers"]
    service = kind.split("::")[1].lower()
    prefix = {"opensearchserverless": "aoss", "stepfunctions": "states"}.get(service, service)
    steps = (handlers.get(step, {}) for step in ("create", "read", "update", "delete"))
    return {p for step in steps for p in step.get("permissions", []) if p.startswith(f"{prefix}:")}


def identities(deployment):
    """Map each logical id to what CloudFormation cannot change without replacing the resource."""
    found = {}
    for name, properties in deployment.resources.items():
        kind = deployment.declared[name]["Type"]
        schema = PROVIDER_SCHEMA_MANAGER.get_resource_schema(REGION, kind).schema
        found[name] = {"Type": kind}
        for section in ("createOnlyProperties", "conditionalCreateOnlyProperties"):
            for pointer in schema.get(section, []):
                value, path = properties, pointer.removeprefix("/properties/")
                for step in path.split("/"):
                    value = value.get(step) if isinstance(value, dict) else None
                if value is not None:
                    found[name][path] = value
        if "Name" in properties:
            found[name]["Name"] = properties["Name"]
    return found


if __name__ == "__main__":
    print(json.dumps(identities(Deployment(**RELEASED)), indent=1, sort_keys=True))
