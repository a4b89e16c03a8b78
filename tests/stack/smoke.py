"""Crawl a site with the functions that `sam build` made, each under Lambda's runtime client.

    python -m tests.stack.smoke BUILD_DIR PYTHON

PYTHON must hold nothing but awslambdaric, so that a dependency missing from the build shows.
"""

import json
import logging
import queue
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import boto3
from moto.server import ThreadedMotoServer

from tests.stack.template import REGION, ROOT, Deployment, arn
from tests.standins.bedrock import BedrockStandIn
from tests.standins.files import docx, pdf, served
from tests.standins.website import Website, html

PAGES = {
    "/": html("Home", links=["/otters", "/holts.pdf", "/food.docx"]),
    "/otters": html("Otters"),
    "/holts.pdf": served(pdf("Otters dig holts.")),
    "/food.docx": served(docx("They eat crabs.")),
}
KEYS = {"aws_access_key_id": "testing", "aws_secret_access_key": "testing"}


class Function(ExitStack):
    """One built function in a process of its own, behind a Runtime API."""

    def __init__(self, python, folder, handler, environ):
        super().__init__()
        events, replies = self._events, self._replies = queue.SimpleQueue(), queue.SimpleQueue()

        class RuntimeApi(BaseHTTPRequestHandler):
            def do_GET(self):
                self._send(200, json.dumps(events.get()).encode())

            def do_POST(self):
                replies.put((self.path, self.rfile.read(int(self.headers["Content-Length"]))))
                self._send(202, b"")

            def _send(self, status, body):
                self.send_response(status)
                self.send_header("Lambda-Runtime-Aws-Request-Id", "smoke")
                self.send_header("Lambda-Runtime-Deadline-Ms", int(time.time() + 900) * 1000)
                self.send_header("Lambda-Runtime-Invoked-Function-Arn", arn("lambda", handler))
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", len(body))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        server = self.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), RuntimeApi))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        environ = environ | {"AWS_LAMBDA_RUNTIME_API": f"127.0.0.1:{server.server_port}"}
        command = [python, "-B", "-X", "faulthandler", "-m", "awslambdaric", handler]
        self.callback(self.enter_context(subprocess.Popen(command, cwd=folder, env=environ)).kill)

    def __call__(self, event):
        self._events.put(event)
        path, body = self._replies.get(timeout=60)
        assert path.endswith("/response"), body
        return json.loads(body)


def check_contents(folder):
    def sources(root):
        paths = [
            p
            for name in ("handlers", "shared")
            for kind in ("py", "toml")
            for p in (root / name).rglob(f"*.{kind}")
        ]
        return {path.relative_to(root): path.read_bytes() for path in paths}

    assert sources(folder) == sources(ROOT), "the build does not hold today's code"
    assert not {"sitekb", "tests", "typer", "rich"} & {path.name for path in folder.iterdir()}


def crawl(functions, session, endpoint, deployment):
    """Play the schedule, the state machine and S3's notifications."""
    s3, states = (session.client(name, endpoint_url=endpoint) for name in ("s3", "stepfunctions"))
    bucket, machine = deployment.outputs["BucketName"], deployment.resources["StateMachine"]
    s3.create_bucket(Bucket=bucket)
    machine_arn = states.create_state_machine(
        name=deployment.name, definition=deployment.definition(), roleArn=machine["RoleArn"]
    )["stateMachineArn"]

    now = datetime.now(UTC).isoformat()
    functions["dispatch"]({"trigger": "schedule", "time": now})
    [execution] = states.list_executions(stateMachineArn=machine_arn)["executions"]
    request = json.loads(states.describe_execution(executionArn=execution["executionArn"])["input"])
    payload = {"request": request, "execution": execution["executionArn"], "started": now}

    [record] = json.loads((ROOT / "events/normalize.json").read_text())["Records"]
    record["s3"]["bucket"]["name"] = bucket
    reply, notified = {"next": "crawl"}, []
    while reply["next"] != "done":
        reply = functions[reply["next"]](payload)
        for item in s3.list_objects_v2(Bucket=bucket, Prefix="landing/").get("Contents", []):
            if item["Key"] not in notified:
                notified.append(item["Key"])
                record["s3"]["object"]["key"] = item["Key"]
                functions["normalize"]({"Records": [record]})
    assert reply["status"] == "ok", reply
    assert notified


def main(build, python):
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    session = boto3.Session(region_name=REGION, **KEYS)
    with ExitStack() as cleanup:
        moto = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
        moto.start()
        cleanup.callback(moto.stop)
        endpoint = f"http://127.0.0.1:{moto.get_host_and_port()[1]}"
        deployment = Deployment(Seeds=cleanup.enter_context(Website(PAGES)).url)
        s3 = session.client("s3", endpoint_url=endpoint)
        bedrock = cleanup.enter_context(BedrockStandIn(s3, deployment.outputs["BucketName"]))
        environ = {name.upper(): value for name, value in KEYS.items()} | bedrock.environ
        environ |= {"AWS_DEFAULT_REGION": REGION, "AWS_ENDPOINT_URL": endpoint}
        environ |= {"AWS_EC2_METADATA_DISABLED": "true", "SITEKB_POLL_SECONDS": "0.001"}

        functions = {}
        for name, properties in deployment.of_type("Lambda::Function").items():
            check_contents(build / name)
            variables = environ | properties["Environment"]["Variables"]
            function = Function(python, build / name, properties["Handler"], variables)
            functions[properties["Handler"].split(".")[1]] = cleanup.enter_context(function)
        crawl(functions, session, endpoint, deployment)
        assert [document.status for document in bedrock.documents.values()] == ["INDEXED"] * len(
            PAGES
        )
    print("The built functions crawled and indexed the site.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
