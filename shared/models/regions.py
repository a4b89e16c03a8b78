"""Which of Bedrock's models a Region offers, from their model cards."""

from shared.errors import SettingsError

ANSWER_MODEL = "amazon.nova-pro-v1:0"
RERANK_MODEL = "cohere.rerank-v3-5:0"

_PROFILES = {"us": "us.", "eu": "eu.", "ap": "apac."}
_WITHOUT_PROFILE = ("eu-west-2", "us-gov-west-1")
_WITHOUT_ANSWER_MODEL = (
    "ap-northeast-3",
    "ap-south-2",
    "ca-central-1",
    "eu-central-2",
    "sa-east-1",
    "us-gov-east-1",
)
RERANK_REGIONS = ("ap-northeast-1", "ca-central-1", "eu-central-1", "us-east-1", "us-west-2")


def default_model(region: str) -> str:
    """Choose the model or profile that keeps a question within the Region's geography."""
    if region in _WITHOUT_ANSWER_MODEL:
        raise SettingsError(
            f"Amazon Nova Pro is not offered in {region}: name a model that is, with --model."
        )
    profile = "" if region in _WITHOUT_PROFILE else _PROFILES.get(region.partition("-")[0], "")
    return profile + ANSWER_MODEL
