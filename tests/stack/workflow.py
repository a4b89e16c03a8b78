"""The real state machine in moto's interpreter, whose Lambda calls wait here to be served.

moto runs each execution in a thread. Handing its calls to the thread that drives the test means
that only one function runs at a time, and that nothing happens until the test lets it.
"""

import io
import json
import queue
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from types import SimpleNamespace
from unittest import mock

from moto.stepfunctions.parser.asl.component.common.retry import retrier_decl
from moto.stepfunctions.parser.asl.component.state.exec.state_task import lambda_eval_utils
from moto.stepfunctions.parser.models import stepfunctions_parser_backends

from tests.stack.functions import FunctionError
from tests.stack.template import ACCOUNT, REGION


class Workflow(ExitStack):
    """`invoke(function_arn, payload)` returns a task's result or raises FunctionError."""

    def __init__(self, client, deployment, invoke):
        super().__init__()
        self.client, self.invoke = client, invoke
        self.retry_waits = []  # recorded, not slept
        self._calls = queue.SimpleQueue()
        self._suspended = []
        self.arn = client.create_state_machine(
            name=deployment.resources["StateMachine"]["StateMachineName"],
            definition=deployment.definition(),
            roleArn=deployment.resources["StateMachine"]["RoleArn"],
        )["stateMachineArn"]
        self._machine = stepfunctions_parser_backends[ACCOUNT][REGION].describe_state_machine(
            self.arn
        )
        lambda_client = SimpleNamespace(invoke=self._enqueue)
        clock = SimpleNamespace(sleep=self.retry_waits.append)
        self.enter_context(
            mock.patch.object(lambda_eval_utils, "boto_client_for", return_value=lambda_client)
        )
        self.enter_context(mock.patch.object(retrier_decl, "time", clock))

    def start(self, request):
        name = f"test-{len(self.executions())}"
        return self.client.start_execution(
            stateMachineArn=self.arn, name=name, input=json.dumps(request)
        )["executionArn"]

    def describe(self, execution):
        return self.client.describe_execution(executionArn=execution)

    def history(self, execution):
        return self.client.get_execution_history(executionArn=execution)["events"]

    def executions(self):
        """Map the executions' ARNs to their statuses, oldest first."""
        found = self.client.list_executions(stateMachineArn=self.arn)["executions"]
        return {item["executionArn"]: item["status"] for item in reversed(found)}

    def serve(self):
        """Serve the next Lambda call. Return False if no execution is left to make one."""
        while True:
            with suppress(queue.Empty):
                function_arn, payload, reply = self._calls.get(timeout=0.002)
                reply.set_result(self._answer(function_arn, payload))
                return True
            running = sum(each.status == "RUNNING" for each in self._machine.executions)
            if running <= len(self._suspended):
                return False

    def abort(self, execution):
        """Stop the only running execution, just as it calls a function."""
        _, payload, reply = self._calls.get(timeout=10)
        assert payload["execution"] == execution
        self.client.stop_execution(executionArn=execution)
        reply.set_result({"Payload": io.BytesIO(b"{}")})  # moto ends it once the call returns
        assert not self.serve()

    def suspend(self):
        """Keep the only running execution from its next call, as a long Wait state does."""
        self._suspended.append(self._calls.get(timeout=10))

    def wake(self):
        self._calls.put(self._suspended.pop())

    def stop(self, execution):
        """Stop an execution whose function is at work. As in AWS, the function goes on."""
        self.client.stop_execution(executionArn=execution)
        [found] = [each for each in self._machine.executions if each.execution_arn == execution]
        found.exec_status = type(
            found.exec_status
        ).ABORTED  # which moto leaves until the call returns

    def _enqueue(self, FunctionName, Payload):
        self._calls.put((FunctionName, json.loads(Payload), reply := Future()))
        return reply.result()

    def _answer(self, function_arn, payload):
        try:
            result, failed = self.invoke(function_arn, payload), {}
        except FunctionError as error:
            result, failed = error.payload, {"FunctionError": "Unhandled"}
        return {"StatusCode": 200, "Payload": io.BytesIO(json.dumps(result).encode()), **failed}
