"""template.yaml as CloudFormation would see it: expanded by SAM, then resolved for one stack.

`python -m tests.stack.template` prints the expanded template, for cfn-lint.
"""

import json
import re
from functools import cache
from pathlib import Path
from unittest import mock

import yaml
from samtranslator.parser.parser import Parser
from samtranslator.translator.translator import Translator
from samtranslator.yaml_helper import yaml_parse

ROOT = Path(__file__).parents[2]
ACCOUNT, REGION = "123456789012", "us-east-1"
STACK_UUID = "5f3a9c10-e6b1-11f1-8a2d-0affd1c2b3a9"
NO_VALUE = object()


def arn(service, resource):
    return f"arn:aws:{service}:{REGION}:{ACCOUNT}:{resource}"


def parse_included(text):
    """`sam deploy` uploads an included file as it is, so only the plainest YAML is safe in it."""
    depth = 0
    for token in yaml.scan(text):
        depth += (token.id in ("{", "[")) - (token.id in ("}", "]"))
        has_bare_colon = token.id == "<scalar>" and token.plain and ":" in token.value
        if token.id in ("<tag>", "<anchor>") or (depth and has_bare_colon):
            raise ValueError(f"AWS::Include may refuse this:\n{token.start_mark}")
    return yaml.safe_load(text)


def source():
    """Return the template as written, with the files that it includes in their places."""

    def included(node):
        if isinstance(node, list):
            return [included(item) for item in node]
        if not isinstance(node, dict):
            return node
        if include := node.get("Fn::Transform"):
            return parse_included((ROOT / include["Parameters"]["Location"]).read_text())
        return {key: included(value) for key, value in node.items()}

    return included(yaml_parse((ROOT / "template.yaml").read_text()))


@cache
def expanded():
    template = source()
    template["Globals"]["Function"]["CodeUri"] = "s3://artefacts/functions.zip"
    machine = template["Resources"]["StateMachine"]["Properties"]
    definition = json.loads((ROOT / machine["DefinitionUri"]).read_text())
    machine["DefinitionUri"] = "s3://artefacts/workflow.json"
    with mock.patch.dict("os.environ", AWS_DEFAULT_REGION=REGION):
        template = Translator({}, Parser()).translate(template, {})
    machine = template["Resources"]["StateMachine"]["Properties"]
    del machine["DefinitionS3Location"]
    machine["Definition"] = definition
    return template


class Deployment:
    """`resources` maps logical ids to resolved properties. Whatever is unknown here raises."""

    def __init__(self, name="docs-kb", uuid=STACK_UUID, region=REGION, **parameters):
        self.name, self.id = name, arn("cloudformation", f"stack/{name}/{uuid}")
        self.template = expanded()
        self.parameters = self._checked(parameters) | {
            "AWS::AccountId": ACCOUNT,
            "AWS::NoValue": NO_VALUE,
            "AWS::Partition": "aws",
            "AWS::Region": region,
            "AWS::StackId": self.id,
            "AWS::StackName": name,
        }
        for rule in self.template["Rules"].values():
            for assertion in rule["Assertions"]:
                if self.resolve(rule["RuleCondition"]) and not self.resolve(assertion["Assert"]):
                    raise ValueError(assertion["AssertDescription"])
        self.declared = self._enabled("Resources")
        self.resources = {
            name: self.resolve(resource.get("Properties", {}))
            for name, resource in self.declared.items()
        }
        self.outputs = {
            name: self.resolve(output["Value"]) for name, output in self._enabled("Outputs").items()
        }

    def of_type(self, kind):
        return {
            name: properties
            for name, properties in self.resources.items()
            if self.declared[name]["Type"] == f"AWS::{kind}"
        }

    def left_behind(self, *, rolled_back=False):
        """Name what outlives the stack's deletion, or the rollback of its creation."""
        keeping = ["Retain"] if rolled_back else ["Retain", "RetainExceptOnCreate"]
        policies = {name: spec.get("DeletionPolicy") for name, spec in self.declared.items()}
        kept = [name for name, policy in policies.items() if self.resolve(policy) in keeping]
        return [name for name in kept if name != "BucketPolicy" or "Bucket" in kept]

    def definition(self):
        """Return the state machine's definition as Step Functions receives it."""
        machine = self.resources["StateMachine"]
        values = machine["DefinitionSubstitutions"]
        return re.sub(r"\$\{(\w+)\}", lambda m: values[m[1]], json.dumps(machine["Definition"]))

    def _checked(self, given):
        declared = self.template["Parameters"]
        values = {name: spec["Default"] for name, spec in declared.items() if "Default" in spec}
        values = {name: str(value) for name, value in (values | given).items()}
        for name in values | declared:
            spec, value = declared[name], values[name]
            allowed = [str(choice) for choice in spec.get("AllowedValues", [value])]
            if value not in allowed or not re.fullmatch(spec.get("AllowedPattern", ".*"), value):
                raise ValueError(f"{name} {spec.get('ConstraintDescription', 'is not allowed')}")
        return values

    def _enabled(self, section):
        return {
            name: entry
            for name, entry in self.template[section].items()
            if "Condition" not in entry or self.resolve({"Condition": entry["Condition"]})
        }

    def resolve(self, node):
        if isinstance(node, list):
            return [item for item in map(self.resolve, node) if item is not NO_VALUE]
        if not isinstance(node, dict):
            return node
        if len(node) == 1 and re.match(r"Fn::|Ref$|Condition$", name := next(iter(node))):
            return self._intrinsic(name, node[name])
        pairs = ((key, self.resolve(value)) for key, value in node.items())
        return {key: value for key, value in pairs if value is not NO_VALUE}

    def _intrinsic(self, name, argument):
        match name, argument:
            case "Fn::If", [condition, yes, no]:
                return self.resolve(yes if self.resolve({"Condition": condition}) else no)
            case "Condition", condition:
                return self.resolve(self.template["Conditions"][condition])
            case "Fn::Sub", _:
                text, values = (argument, {}) if isinstance(argument, str) else argument
                values = self.resolve(values)
                return re.sub(r"\$\{(.+?)\}", lambda m: values.get(m[1]) or self.get(m[1]), text)
        return {
            "Ref": self.get,
            "Fn::GetAtt": lambda parts: self.get(".".join(parts)),
            "Fn::Select": lambda parts: parts[1][parts[0]],
            "Fn::Split": lambda parts: parts[1].split(parts[0]),
            "Fn::Join": lambda parts: parts[0].join(parts[1]),
            "Fn::Contains": lambda parts: parts[1] in parts[0],
            "Fn::Equals": lambda parts: parts[0] == parts[1],
            "Fn::Not": lambda parts: not parts[0],
            "Fn::And": all,
            "Fn::Or": any,
        }[name](self.resolve(argument))

    def get(self, reference):
        """Return the value of `Parameter`, `Resource` or `Resource.Attribute`."""
        if reference in self.parameters:
            return self.parameters[reference]
        logical_id, _, attribute = reference.partition(".")
        resource = self.declared[logical_id]
        kind, properties = resource["Type"].removeprefix("AWS::"), resource.get("Properties", {})
        if kind == "Custom::Wait":
            return self.resolve(properties["IndexName"])
        given = properties.get("BucketName") or properties.get("StateMachineName")
        name = self.resolve(given) if given else f"{self.name}-{logical_id}"
        return _attributes(name)[kind][attribute or "Ref"]


def _attributes(name):
    vectors = arn("s3vectors", "bucket/vectors")
    return {
        "Bedrock::DataSource": {"Ref": "KB12345678|DS12345678", "DataSourceId": "DS12345678"},
        "Bedrock::KnowledgeBase": {
            "Ref": "KB12345678",
            "KnowledgeBaseArn": arn("bedrock", "knowledge-base/KB12345678"),
        },
        "Events::Rule": {"Ref": name, "Arn": arn("events", f"rule/{name}")},
        "IAM::ManagedPolicy": {"Ref": f"arn:aws:iam::{ACCOUNT}:policy/{name}"},
        "IAM::Role": {"Ref": name, "Arn": f"arn:aws:iam::{ACCOUNT}:role/{name}"},
        "Lambda::Function": {"Ref": name, "Arn": arn("lambda", f"function:{name}")},
        "Logs::LogGroup": {"Ref": name},
        "OpenSearchServerless::Collection": {
            "Arn": arn("aoss", "collection/abc123"),
            "CollectionEndpoint": f"https://abc123.{REGION}.aoss.amazonaws.com",
        },
        "S3::Bucket": {"Ref": name, "Arn": f"arn:aws:s3:::{name}"},
        "S3Vectors::Index": {"IndexArn": f"{vectors}/index/pages"},
        "S3Vectors::VectorBucket": {"VectorBucketArn": vectors},
        "SecretsManager::Secret": {"Ref": arn("secretsmanager", f"secret:{name}-AbCdEf")},
        "SNS::Topic": {"Ref": arn("sns", name)},
        "SQS::Queue": {
            "Ref": f"https://sqs.{REGION}.amazonaws.com/{ACCOUNT}/{name}",
            "Arn": arn("sqs", name),
            "QueueName": name,
        },
        "StepFunctions::StateMachine": {"Ref": arn("states", f"stateMachine:{name}")},
    }


if __name__ == "__main__":
    print(json.dumps(expanded(), indent=1))
