"""What the end-to-end tests do and look at again and again."""

import json

PATHS = ["/", "/badgers", "/herons", "/holts", "/newts", "/otters", "/stoats", "/voles"]


def run(stack, *options):
    """Crawl the stack's only site as its operator, and return the report."""
    result = stack.cli("run", stack.outputs["Seeds"], "--json", "--rate", 1000, *options)
    assert result.code == {"ok": 0, "failed": 1, "held": 3}[result.json["status"]], result
    return result.json


def counts(report):
    names = ("added", "changed", "removed", "failed")
    return report["status"], {name: report[name] for name in names if report[name]}


def stored(stack):
    """Return the paths of the pages under docs/, each of which must have both of its files."""
    files = stack.objects("docs/")
    sidecars = {key: data for key, data in files.items() if key.endswith(".metadata.json")}
    assert {f"{key}.metadata.json" for key in files.keys() - sidecars.keys()} == set(sidecars)
    return _paths(stack, [json.loads(data)["metadataAttributes"] for data in sidecars.values()])


def indexed(stack):
    return _paths(stack, [document.attributes for document in stack.bedrock.documents.values()])


def _paths(stack, attributes):
    return sorted(each["source_url"].removeprefix(stack.outputs["Seeds"]) for each in attributes)


def document_writers(stack):
    """Return who wrote or deleted under docs/ since the last call, once for each object."""
    calls, stack.iam.calls = stack.iam.calls, []
    docs = f"arn:aws:s3:::{stack.bucket}/docs/"
    return [c.principal for c in calls if c.resource.startswith(docs) and "Get" not in c.action]


def ringing(stack):
    """Return the alarms that the metrics emitted so far would set off."""
    found = set()
    for name, alarm in stack.deployment.of_type("CloudWatch::Alarm").items():
        queries = [q["MetricStat"]["Metric"] for q in alarm.get("Metrics", []) if "MetricStat" in q]
        for metric in queries or [alarm]:
            dimensions = {each["Name"]: each["Value"] for each in metric["Dimensions"]}
            values = stack.functions.metric(metric["Namespace"], metric["MetricName"], dimensions)
            if any(value > alarm["Threshold"] for value in values):
                found.add(name)
    return found
