"""The form of a stack's secret."""

import traceback

import pytest

from shared.errors import SettingsError
from shared.fetch.secret_values import decode_secret, encode_secret


@pytest.mark.parametrize(
    "values", [{}, {"BRIGHTDATA_TOKEN": "t"}, {"BRIGHTDATA_TOKEN": "{t"}, {"A": "é\\", "B": "1"}]
)
def test_values_come_back_as_they_were_stored(values):
    assert decode_secret(encode_secret(values)) == values


@pytest.mark.parametrize("text", ['{"A": "hunter2"', '{"A": ["hunter2"]}'])
def test_a_secret_of_another_form_is_refused_without_being_shown(text):
    with pytest.raises(SettingsError, match="Secrets Manager") as caught:
        decode_secret(text)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))
