"""Holds every AWS call against the template's policies, as moto's own enforcement cannot."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

from botocore.exceptions import ClientError

from tests.stack.template import ACCOUNT, REGION, arn

OPERATOR, READER = "OperatorPolicy", "ReaderPolicy"
# The conditions that hold for every call here. Any other raises, except those of VIA.
TRUE_CONDITIONS = [None, {"StringEquals": {"aws:ResourceAccount": ACCOUNT}}]
VIA = ("kms:ViaService", "bedrock:InferenceProfileArn")
_OPEN, _SEAL = ["kms:Decrypt"], ["kms:GenerateDataKey"]
# What a service asks of the key in its caller's name.
KEY_USES = {
    "s3:GetObject": _OPEN,
    "s3:PutObject": _SEAL + _OPEN,  # the second, for an upload in parts
    "secretsmanager:GetSecretValue": _OPEN,
    "secretsmanager:PutSecretValue": _SEAL + _OPEN,
    "sns:Publish": _SEAL + _OPEN,
    "sqs:SendMessage": _SEAL + _OPEN,
}


@dataclass(frozen=True)
class Access:
    """A call that was made or, with wildcards, a grant."""

    principal: str  # the logical id of a role or managed policy, or the ARN of an outside role
    action: str
    resource: str
    via: frozenset = frozenset()  # the service or profile that it goes through, or may

    def covers(self, call):
        return (
            self.principal == call.principal
            and fnmatchcase(call.action, self.action)
            and fnmatchcase(call.resource, self.resource)
            and (not self.via or bool(self.via & call.via))
        )


def listed(value):
    return value if isinstance(value, list) else [value]


def grants_of(deployment):
    statements = []
    for name, role in deployment.of_type("IAM::Role").items():
        policies = role.get("Policies", []) + [
            policy
            for policy in deployment.of_type("IAM::Policy").values()
            if deployment.get(name) in policy["Roles"]
        ]
        statements += [(name, s) for p in policies for s in p["PolicyDocument"]["Statement"]]
    for name, policy in deployment.of_type("IAM::ManagedPolicy").items():
        statements += [(name, s) for s in policy["PolicyDocument"]["Statement"]]
    statements += [
        (s["Principal"]["AWS"], s)
        for s in deployment.resources["BucketPolicy"]["PolicyDocument"]["Statement"]
        if s["Effect"] == "Allow"
    ]
    for _, statement in statements:
        only_via = [{"StringEquals": {key: _via(statement)}} for key in VIA]
        is_known = statement.get("Condition") in [*TRUE_CONDITIONS, *only_via]
        if statement["Effect"] != "Allow" or not is_known:
            raise NotImplementedError(f"cannot evaluate {statement}")
    return {
        Access(principal, action, resource, frozenset(listed(_via(statement))))
        for principal, statement in statements
        for action in listed(statement["Action"])
        for resource in listed(statement["Resource"])
    }


def _via(statement):
    equal = statement.get("Condition", {}).get("StringEquals", {})
    return next((equal[key] for key in VIA if key in equal), [])


def keys_of(deployment):
    """Map each service that the stack's code calls to the key of its resource there, or None."""
    resources = deployment.resources
    [rule] = resources["Bucket"]["BucketEncryption"]["ServerSideEncryptionConfiguration"]
    return {
        "s3": rule["ServerSideEncryptionByDefault"].get("KMSMasterKeyID"),
        "secretsmanager": resources["TokenSecret"].get("KmsKeyId"),
        "sns": resources["AlertTopic"].get("KmsMasterKeyId"),
        "sqs": resources["DeadLetterQueue"].get("KmsMasterKeyId"),
    }


class Iam:
    def __init__(self, deployment):
        self.deployment = deployment
        self.grants, self.keys = grants_of(deployment), keys_of(deployment)
        self.used, self.calls, self.denied = set(), [], []

    def require(self, principal, action, resource, via=frozenset()):
        call = Access(principal, action, resource, via)
        self.calls.append(call)
        if not (grants := {grant for grant in self.grants if grant.covers(call)}):
            self.denied.append(call)
            message = f"{principal} is not authorized to perform {action} on {resource}"
            raise ClientError({"Error": {"Code": "AccessDenied", "Message": message}}, action)
        self.used |= grants
        service = action.partition(":")[0]
        for use in KEY_USES.get(action, []) if self.keys.get(service) else []:
            via = frozenset([f"{service}.{REGION}.amazonaws.com"])
            self.require(principal, use, self.keys[service], via)

    def check(self, principal, service, operation, params):
        try:
            needed = _s3(operation, params) if service == "s3" else self._other(operation, params)
        except KeyError:
            self.denied.append(Access(principal, f"{service}:{operation}", "(not mapped)"))
            raise
        profiles = frozenset(each for _, each in needed if ":inference-profile/" in each)
        for action, resource in needed:
            self.require(principal, action, resource, profiles)

    def _other(self, operation, params):
        if operation == "DescribeStacks":
            ours = params["StackName"] == self.deployment.name
            stack = arn("cloudformation", f"stack/{params['StackName']}/*")
            return [("cloudformation:DescribeStacks", self.deployment.id if ours else stack)]
        if operation == "Converse":
            return [("bedrock:InvokeModel", model) for model in _models(params["modelId"])]
        service, resource = {
            "DescribeExecution": ("states", "{executionArn}"),
            "StartExecution": ("states", "{stateMachineArn}"),
            "GetSecretValue": ("secretsmanager", "{SecretId}"),
            "PutSecretValue": ("secretsmanager", "{SecretId}"),
            "Publish": ("sns", "{TopicArn}"),
            "GetIndex": ("s3vectors", "{indexArn}"),
            "GetServiceQuota": ("servicequotas", arn("servicequotas", "{ServiceCode}/{QuotaCode}")),
            **dict.fromkeys(
                (
                    "GetDataSource",
                    "GetIngestionJob",
                    "GetKnowledgeBase",
                    "GetKnowledgeBaseDocuments",
                    "ListKnowledgeBaseDocuments",
                    "Retrieve",
                    "StartIngestionJob",
                ),
                ("bedrock", arn("bedrock", "knowledge-base/{knowledgeBaseId}")),
            ),
        }[operation]
        return [(f"{service}:{operation}", resource.format(**params))]


def _s3(operation, params):
    bucket = f"arn:aws:s3:::{params['Bucket']}"
    if operation == "ListObjectsV2":
        return [("s3:ListBucket", bucket)]
    if operation == "ListObjectVersions":
        return [("s3:ListBucketVersions", bucket)]
    if operation == "DeleteObjects" and "VersionId" in params["Delete"]["Objects"][0]:
        objects = params["Delete"]["Objects"]
        return [("s3:DeleteObjectVersion", f"{bucket}/{each['Key']}") for each in objects]
    if operation == "DeleteObjects":
        return [
            (action, f"{bucket}/{each['Key']}")
            for each in params["Delete"]["Objects"]
            for action in ("s3:DeleteObject", "s3:GetObject")[: 1 + ("ETag" in each)]
        ]
    actions = {
        "GetObject": ["GetObject"],
        "HeadObject": ["GetObject"],
        "PutObject": ["PutObject", "GetObject"] if "IfMatch" in params else ["PutObject"],
        "CreateMultipartUpload": ["PutObject"],
        "UploadPart": ["PutObject"],
        "CompleteMultipartUpload": ["PutObject"],
        "AbortMultipartUpload": ["AbortMultipartUpload"],
    }[operation]
    return [(f"s3:{action}", f"{bucket}/{params['Key']}") for action in actions]


def _models(model_id):
    """A profile needs itself, and its model in whichever Region it routes to."""
    geography, _, model = model_id.partition(".")
    if geography not in ("us", "eu", "apac", "global"):
        return [f"arn:aws:bedrock:{REGION}::foundation-model/{model_id}"]
    return [
        arn("bedrock", f"inference-profile/{model_id}"),
        f"arn:aws:bedrock:us-west-2::foundation-model/{model}",
    ]
