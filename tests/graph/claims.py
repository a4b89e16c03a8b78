"""Facts as a model would state them."""

import json
import re

LABELS = {
    "WORKS_AT": ("Person", "Company"),
    "OFFERS": ("Company", "Product"),
    "INTEGRATES_WITH": ("Company", "Integration"),
    "PARTNERS_WITH": ("Company", "Company"),
    "LOCATED_IN": ("Company", "Location"),
}


def claim(subject, relation, other, quote, detail=None, **changed):
    subject_label, object_label = LABELS[relation]
    ends = {"subject": subject, "subject_label": subject_label, "relation": relation}
    ends |= {"object": other, "object_label": object_label}
    return ends | {"detail": detail, "quote": quote} | changed


def asked(request):
    return json.loads(request["messages"][1]["content"])


def find_integrations(request):
    return integrations_in(asked(request))


def integrations_in(passage):
    """A model that understands one sentence."""
    found = re.finditer(r"We connect to (\w+)\.", passage["text"])
    facts = [claim(passage["company"], "INTEGRATES_WITH", match[1], match[0]) for match in found]
    return json.dumps({"facts": facts})
