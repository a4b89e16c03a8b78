import pytest

from shared.errors import SettingsError
from shared.models.regions import default_model


@pytest.mark.parametrize(
    ("region", "prefix"),
    [
        ("us-east-2", "us."),
        ("eu-west-1", "eu."),
        ("ap-south-1", "apac."),
        ("eu-west-2", ""),
        ("us-gov-west-1", ""),
    ],
)
def test_the_default_model_stays_in_the_geography(region, prefix):
    assert default_model(region) == f"{prefix}amazon.nova-pro-v1:0"


@pytest.mark.parametrize(
    "region",
    ["ca-central-1", "sa-east-1", "eu-central-2", "ap-northeast-3", "ap-south-2", "us-gov-east-1"],
)
def test_a_region_without_it_asks_for_another(region):
    with pytest.raises(SettingsError, match=f"not offered in {region}.*--model"):
        default_model(region)
