"""A deployed stack, as its operator reaches it."""

import os
import time
from dataclasses import dataclass
from uuid import uuid4

import boto3
from botocore.exceptions import ClientError
from pydantic.alias_generators import to_snake

from shared.corpus.reports import Report
from shared.errors import SettingsError
from shared.run.position import Position
from shared.run.request import Request
from shared.run.site_settings import saved_settings
from shared.run.state import load_run
from shared.runtime.aws import CLIENTS, CrawlEnvironment, start_execution
from shared.store.codec import load
from shared.store.keys import SiteKeys, new_run_id
from sitekb.corpus import Corpus
from sitekb.output import warn

_MAX_FOLLOW_SECONDS = 3
# A function must be told these, but the command line can do without.
_OPTIONAL = ("seeds", "alert_topic_arn", "customer_id", "delivery_role_arn", "unlocker_zone")
_IF_ABSENT = dict.fromkeys(_OPTIONAL, "") | dict.fromkeys(("max_pages", "monthly_budget_usd"))


@dataclass(frozen=True, kw_only=True)
class StackCorpus(Corpus):
    session: boto3.Session
    environment: CrawlEnvironment  # the function that is told the most
    workflow_arn: str

    @staticmethod
    def find(name: str) -> "StackCorpus":
        session = boto3.Session(region_name=os.environ.get("AWS_REGION") or None)
        if not session.region_name:
            raise SettingsError("--stack needs an AWS Region: set AWS_DEFAULT_REGION.")
        if session.get_credentials() is None:
            raise SettingsError(
                "--stack needs AWS credentials: set AWS_PROFILE, or `aws configure`."
            )
        try:
            found = session.client("cloudformation").describe_stacks(StackName=name)["Stacks"][0]
        except ClientError as error:
            if error.response["Error"]["Code"] != "ValidationError":
                raise
            raise SettingsError(f"There is no stack {name} in {session.region_name}.") from None
        values = {p["ParameterKey"]: p["ParameterValue"] for p in found.get("Parameters", [])}
        values |= {o["OutputKey"]: o["OutputValue"] for o in found.get("Outputs", [])}
        if not {"BucketName", "StateMachineArn"} <= values.keys():
            raise SettingsError(f"{name} is not a finished sitekb stack ({found['StackStatus']}).")
        values |= {"Bucket": values["BucketName"], "Stack": name}
        named = _IF_ABSENT | {to_snake(key): value for key, value in values.items()}
        environment = CrawlEnvironment.model_validate(named)
        services, arn = vars(environment.services(session)), values["StateMachineArn"]
        return StackCorpus(**services, session=session, environment=environment, workflow_arn=arn)

    def _run(self, request: Request) -> Report:
        """Start an execution and follow it to its report."""
        saved_settings(self, request)  # a mistake is clearer here than in a failed execution
        run_id = request.run_id or new_run_id(self.now(), uuid4().hex)
        client = self.session.client("stepfunctions", config=CLIENTS)
        request = request.model_copy(update={"run_id": run_id})
        arn = start_execution(self.session, self.workflow_arn, request)
        try:
            while (execution := client.describe_execution(executionArn=arn))["status"] == "RUNNING":
                if run := load_run(self.store, request.site, run_id):
                    self.on_progress(str(Position.of(run)), 0, 0)
                time.sleep(min(max(self.poll_seconds, 0.1), _MAX_FOLLOW_SECONDS))
        except KeyboardInterrupt:
            warn(f"The run goes on in the stack, as {arn}.")
            raise
        report = load(self.store, SiteKeys(request.site).report(run_id), Report)
        cause = execution.get("cause") or f"The execution ended as {execution['status']}."
        return report or Report.of_failure(request.site, cause)
