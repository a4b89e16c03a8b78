"""A deployed stack without AWS: the real template, state machine and handlers on moto.

    with Website(pages) as site, Stack(Seeds=site.url, CustomerId="hl_test") as stack:
        stack.cli("token", stdin=stack.brightdata.token)
        print(stack.cli("run", site.url, "--json").json, stack.objects("docs/"))

Every call of a function, the operator, Bright Data or the Knowledge Base is checked against its
policy, and leaving the block fails if one was denied.
"""

import io
import json
import threading
import time
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from datetime import UTC, datetime
from unittest import mock

from botocore.client import BaseClient
from botocore.exceptions import ClientError
from moto.secretsmanager.models import secretsmanager_backends
from moto.sqs.models import sqs_backends

from tests.cli.result import Result
from tests.stack.aws import emulated, own_client, random_etags, s3_shortcut
from tests.stack.functions import FunctionError, Functions, environment
from tests.stack.iam import OPERATOR, READER, Iam
from tests.stack.template import ACCOUNT, REGION, Deployment, arn
from tests.stack.workflow import Workflow
from tests.standins.bedrock import BedrockStandIn
from tests.standins.brightdata import BrightDataStandIn
from tests.standins.embedding import EmbeddingStandIn

TOKEN = "7d1c0ffee5ec2e7a"
ASYNC_ATTEMPTS = 3
ENVIRON = {
    "AWS_DEFAULT_REGION": REGION,
    "AWS_REGION": REGION,
    "AWS_EC2_METADATA_DISABLED": "true",
}
ADMIN = "admin"  # the test itself, whose calls no policy limits
_send, _sleep = BaseClient._make_api_call, time.sleep


def _matches(pattern, event):
    if isinstance(pattern, list):
        return event in pattern
    return all(_matches(wanted, event[key]) for key, wanted in pattern.items())


class Stack(ExitStack):
    """Takes the template's parameters. Two hooks let a test do harm:

    `route(events)` returns the S3 events to deliver now, out of those that S3 has just sent.
    `watch(principal, operation, params)` sees each AWS call first, and may raise.

    Clear `shortcut` to send every S3 call through botocore's and moto's HTTP layers.
    """

    def __init__(self, poll_seconds=0.001, **parameters):
        super().__init__()
        self.deployment = Deployment(**parameters)
        self.outputs = self.deployment.outputs
        self.bucket = self.outputs["BucketName"]
        self.iam = Iam(self.deployment)
        self.route = lambda events: events
        self.watch = lambda principal, operation, params: None
        self.shortcut = True
        self._poll_seconds, self._principal, self._owners = poll_seconds, None, {}

    def __enter__(self):
        self.enter_context(mock.patch.dict("os.environ", ENVIRON))
        self.enter_context(emulated())
        if self.iam.keys["s3"]:
            self.enter_context(random_etags())
        self.enter_context(
            mock.patch.object(BaseClient, "_make_api_call", lambda *call: self._call(*call))
        )
        self.enter_context(mock.patch("time.sleep", self._sleep))
        self.s3, self._sqs = self._client("s3"), self._client("sqs")
        self._start_stand_ins()
        self.functions = Functions(self.deployment, self._environ)
        self._create_resources()
        self.workflow = self.enter_context(
            Workflow(self._client("stepfunctions"), self.deployment, self._task)
        )
        return self

    def __exit__(self, *error):
        super().__exit__(*error)
        assert not self.iam.denied, f"denied: {sorted(set(map(str, self.iam.denied)))}"

    # What a user or AWS does

    def cli(self, *argv, stdin="", policy=OPERATOR):
        """Run `sitekb ARGV --stack NAME` with nothing but one of the stack's managed policies."""
        from sitekb.cli import main

        with (
            self.acting_with(policy),
            mock.patch("sys.stdin", io.StringIO(stdin)),
            redirect_stdout(io.StringIO()) as out,
            redirect_stderr(io.StringIO()) as err,
        ):
            code = main([*map(str, argv), "--stack", self.deployment.name])
        return Result(code, out.getvalue(), err.getvalue())

    @contextmanager
    def acting_with(self, policy, **variables):
        """Let the block call AWS as a program that has this managed policy."""
        with self._acting_as(policy), environment(self._environ | variables):
            yield

    def fire(self, schedule="Refresh", at=None):
        """Let the schedule `Refresh` or `Hourly` invoke its target."""
        name = f"DispatchFunction{schedule}"
        target = self.deployment.resources[name]["Target"]
        when = (at or datetime.now(UTC)).strftime("%Y-%m-%dT%H:%M:%SZ")
        event = json.loads(target["Input"].replace("<aws.scheduler.scheduled-time>", when))
        self.iam.require(f"{name}Role", "lambda:InvokeFunction", target["Arn"])
        self._invoke_async(self.functions.named(target["Arn"]), event)

    def report_ending(self, execution, status="ABORTED", deliveries=1):
        """Send EventBridge's event about an execution to the rules that match it."""
        detail = {"executionArn": execution, "stateMachineArn": self.workflow.arn, "status": status}
        event = {
            "source": "aws.states",
            "detail-type": "Step Functions Execution Status Change",
            "time": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            "detail": detail,
        }
        for rule in self.deployment.of_type("Events::Rule").values():
            for target in rule["Targets"] if _matches(rule["EventPattern"], event) else []:
                for _ in range(deliveries):
                    self._invoke_async(self.functions.named(target["Arn"]), event)

    def interrupt(self, matches, meanwhile):
        """Hold up the first call that `matches`, as `watch` sees it, while `meanwhile` runs."""
        is_first = threading.Lock()

        def watch(*call):
            if matches(*call) and is_first.acquire(blocking=False):
                meanwhile()

        self.watch = watch

    def retry(self):
        """Invoke the latest task's function again, as Step Functions does when it loses a reply."""
        tasks = [call for call in self.functions.payloads if "execution" in call[1]]
        return self._invoke(*tasks[-1])

    def step(self):
        """Deliver S3's events, then serve one task. Return False if nothing is running."""
        self.deliver(self.route([e for e in self._drain(self._events) if "Records" in e]))
        return self.workflow.serve()

    def settle(self):
        """Let every execution end."""
        while self.step():
            pass

    def deliver(self, events):
        for event in events:
            self._invoke_async(self._notified, event)

    # What came of it

    def objects(self, prefix=""):
        pages = self.s3.get_paginator("list_objects_v2").paginate(Bucket=self.bucket, Prefix=prefix)
        return {
            item["Key"]: self.s3.get_object(Bucket=self.bucket, Key=item["Key"])["Body"].read()
            for page in pages
            for item in page.get("Contents", [])
        }

    def alerts(self):
        """Return the messages that the functions have published since the last call."""
        return [f"{m.get('Subject', '')}\n{m['Message']}" for m in self._drain(self._alerts)]

    def dead_letters(self):
        return self._drain(self.outputs["DeadLetterQueueUrl"])

    # Creation

    def _create_resources(self):
        resources, get = self.deployment.resources, self.deployment.get
        self._events, self._alerts, _ = (
            self._sqs.create_queue(QueueName=name)["QueueUrl"]
            for name in ("events", "alerts", get("DeadLetterQueue.QueueName"))
        )

        # moto needs Docker to call a function, so the bucket notifies a queue in its place.
        [trigger] = resources["Bucket"]["NotificationConfiguration"]["LambdaConfigurations"]
        self._notified = self.functions.named(trigger["Function"])
        notification = {
            "QueueArn": arn("sqs", "events"),
            "Events": [trigger["Event"]],
            "Filter": {"Key": {"FilterRules": trigger["Filter"]["S3Key"]["Rules"]}},
        }
        self.s3.create_bucket(Bucket=self.bucket)
        if versioning := resources["Bucket"].get("VersioningConfiguration"):
            self.s3.put_bucket_versioning(Bucket=self.bucket, VersioningConfiguration=versioning)
        self.s3.put_bucket_notification_configuration(
            Bucket=self.bucket, NotificationConfiguration={"QueueConfigurations": [notification]}
        )

        sns = self._client("sns")
        topic = sns.create_topic(Name=get("AlertTopic").rpartition(":")[2])["TopicArn"]
        sns.subscribe(TopicArn=topic, Protocol="sqs", Endpoint=arn("sqs", "alerts"))

        name = f"{self.deployment.name}-TokenSecret"
        self._client("secretsmanager").create_secret(Name=name)
        secretsmanager_backends[ACCOUNT][REGION].secrets[name].arn = get("TokenSecret")

    def _start_stand_ins(self):
        parameters, get = self.deployment.parameters, self.deployment.get
        self.brightdata = self.enter_context(
            BrightDataStandIn(TOKEN, self._client("s3", "DeliveryRole"))
        )
        if role := self.deployment.resources.get("DeliveryRole"):
            [trust] = role["AssumeRolePolicyDocument"]["Statement"]
            self.brightdata.role_arn = get("DeliveryRole.Arn")
            self.brightdata.external_id = trust["Condition"]["StringEquals"]["sts:ExternalId"]

        reader = self._client(
            "s3", parameters["ExistingKnowledgeBaseRoleArn"] or "KnowledgeBaseRole"
        )
        ids = self.outputs["KnowledgeBaseId"], self.outputs["DataSourceId"]
        self.bedrock = self.enter_context(BedrockStandIn(reader, self.bucket, *ids))
        self.bedrock.dimension = int(parameters["EmbeddingDimension"])
        self.bedrock.managed = self.deployment.resolve({"Condition": "ManagedKnowledgeBase"})

        self.embedding = self.enter_context(EmbeddingStandIn(self.bedrock.index_arn))
        if index := self.deployment.resources.get("VectorIndex"):
            keys = index["MetadataConfiguration"]["NonFilterableMetadataKeys"]
            self.embedding.non_filterable_keys = keys
            self.embedding.dimension = int(index["Dimension"])

        self._environ = {
            **self.bedrock.environ,
            **self.embedding.environ,
            "BRIGHTDATA_API_URL": self.brightdata.url,
            "SITEKB_POLL_SECONDS": str(self._poll_seconds),
        }

    def _client(self, service, principal=ADMIN):
        client = own_client(principal, service)
        self._owners[client] = principal
        return client

    # What AWS does behind the scenes

    def _task(self, function_arn, payload):
        self.iam.require("StateMachineRole", "lambda:InvokeFunction", function_arn)
        return self._invoke(self.functions.named(function_arn), payload)

    def _invoke(self, name, event):
        with self._acting_as(f"{name}Role"):
            return self.functions.invoke(name, event)

    def _invoke_async(self, name, event):
        for _ in range(ASYNC_ATTEMPTS):
            try:
                return self._invoke(name, event)
            except FunctionError as error:
                letter = {"requestPayload": event, "responsePayload": error.payload}
        destinations = self.deployment.resources[f"{name}EventInvokeConfig"]["DestinationConfig"]
        self.iam.require(f"{name}Role", "sqs:SendMessage", destinations["OnFailure"]["Destination"])
        return self._sqs.send_message(
            QueueUrl=self.outputs["DeadLetterQueueUrl"], MessageBody=json.dumps(letter)
        )

    def _drain(self, queue):
        found = sqs_backends[ACCOUNT][REGION].get_queue(queue.rpartition("/")[2])
        messages = found.messages
        for message in messages:
            found._messages.remove(message)
        return [json.loads(message.body) for message in messages]

    @contextmanager
    def _acting_as(self, principal):
        before, self._principal = self._principal, principal
        try:
            yield
        finally:
            self._principal = before

    def _call(self, client, operation, params):
        """Every call of every boto3 client passes here."""
        principal = self._owners.get(client, self._principal)
        service = client.meta.service_model.service_name
        if principal != ADMIN:
            self.watch(principal, operation, params)
            try:
                self.iam.check(principal, service, operation, params)
            except ClientError:
                if operation != "DeleteObjects":
                    raise
                objects = params["Delete"]["Objects"]  # S3 answers 200, and refuses each
                return {"Errors": [each | {"Code": "AccessDenied"} for each in objects]}
        if operation == "DescribeStacks":
            return self._describe_stacks()
        if operation == "DescribeExecution" and principal == OPERATOR:
            self.step()  # time passes for an operator who follows an execution
        try:
            quick = service == "s3" and self.shortcut and s3_shortcut(client, operation, params)
            return quick or _send(client, operation, params)
        except ClientError as error:
            missing = error.response["ResponseMetadata"]["HTTPStatusCode"] == 404
            if missing and operation == "GetObject" and principal != ADMIN:
                # S3 says 403 to those who may not list.
                self.iam.require(principal, "s3:ListBucket", self.deployment.get("Bucket.Arn"))
            raise

    def _sleep(self, seconds):
        if self._principal not in (OPERATOR, READER):  # for whom nothing happens between two calls
            _sleep(seconds)

    def _describe_stacks(self):
        deployment = self.deployment
        stack = {
            "StackName": deployment.name,
            "StackId": deployment.id,
            "StackStatus": "CREATE_COMPLETE",
            "Outputs": [{"OutputKey": k, "OutputValue": v} for k, v in self.outputs.items()],
            "Parameters": [
                {"ParameterKey": name, "ParameterValue": deployment.parameters[name]}
                for name in deployment.template["Parameters"]
            ],
        }
        return {"Stacks": [stack]}
