"""Lambda in this process: each function gets its own modules, its environment and a cold start."""

import importlib
import io
import json
import logging
import os
import sys
import time
import traceback
import uuid
from contextlib import contextmanager, redirect_stdout
from types import SimpleNamespace
from unittest import mock

PAYLOAD_LIMIT = 256 * 1024


class FunctionError(Exception):
    """`payload` is what Lambda returns for a function that raised."""

    def __init__(self, kind, message=""):
        super().__init__(f"{kind}: {message}")
        self.payload = {"errorType": kind, "errorMessage": message}


class Killed(BaseException):
    """Ends a function as a timeout does: no `except Exception` sees it."""


@contextmanager
def environment(variables):
    """Replace every setting of ours, so that a variable which the template omits is missed."""
    ours = ("SITEKB_", "BRIGHTDATA_", "POWERTOOLS_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    with mock.patch.dict(os.environ, kept | variables, clear=True):
        yield


class Functions:
    """`log` is the log group. `errors[name]` lists errors to return in place of the next calls."""

    def __init__(self, deployment, environ):
        self.deployment, self.environ = deployment, environ
        self.log = io.StringIO()
        self.payloads = []  # (logical id, event)
        self.errors = {}
        self.handlers = {}

    def named(self, function_arn):
        functions = self.deployment.of_type("Lambda::Function")
        return {self.deployment.get(f"{name}.Arn"): name for name in functions}[function_arn]

    def invoke(self, name, event):
        properties = self.deployment.resources[name]
        variables = properties["Environment"]["Variables"] | self.environ
        self.payloads.append((name, event))
        if errors := self.errors.get(name):
            raise FunctionError(errors.pop(0))
        with environment(variables), redirect_stdout(self.log):
            try:
                if name not in self.handlers:
                    self.handlers[name] = _cold_start(properties["Handler"])
                self._capture_log()
                result = self.handlers[name](json.loads(json.dumps(event)), self._context(name))
                reply = json.dumps(result)
            except Killed:
                del self.handlers[name]
                raise FunctionError("Sandbox.Timedout", "Task timed out") from None
            except Exception as error:
                traceback.print_exc(file=self.log)
                raise FunctionError(type(error).__name__, str(error)) from error
        assert len(reply) < PAYLOAD_LIMIT
        return json.loads(reply)

    def records(self):
        """Return the structured lines of the log: Powertools' messages and its metrics."""
        return [json.loads(line) for line in self.log.getvalue().splitlines() if line[:1] == "{"]

    def metric(self, namespace, name, dimensions):
        """Return the values that CloudWatch would file under exactly these dimensions."""
        return [
            value
            for record in self.records()
            for directive in record.get("_aws", {}).get("CloudWatchMetrics", [])
            if directive["Namespace"] == namespace
            and name in [metric["Name"] for metric in directive["Metrics"]]
            and dimensions in [{key: record[key] for key in s} for s in directive["Dimensions"]]
            for value in (record[name] if isinstance(record[name], list) else [record[name]])
        ]

    def _capture_log(self):
        # A logger outlives the module that made it, and keeps the stream that it was made with.
        for handler in logging.getLogger("sitekb").handlers:
            handler.stream = self.log

    def _context(self, name):
        properties = self.deployment.resources[name]
        deadline = time.monotonic() + properties["Timeout"]
        return SimpleNamespace(
            function_name=self.deployment.get(name),
            invoked_function_arn=self.deployment.get(f"{name}.Arn"),
            memory_limit_in_mb=properties["MemorySize"],
            aws_request_id=str(uuid.uuid4()),
            get_remaining_time_in_millis=lambda: int((deadline - time.monotonic()) * 1000),
        )


def _cold_start(handler):
    def unload():
        names = [name for name in sys.modules if name.partition(".")[0] == "handlers"]
        return {name: sys.modules.pop(name) for name in names}

    module, _, function = handler.rpartition(".")
    others = unload()
    try:
        return getattr(importlib.import_module(module), function)
    finally:
        unload()
        sys.modules.update(others)
