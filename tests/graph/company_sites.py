"""A scripted model for the fictional sites: it knows their facts, and falls into their traps."""

import json
from pathlib import Path

from tests.graph.claims import asked, claim

FILE = Path(__file__).parents[2] / "benchmarks/company_sites.toml"
A, B, C = "Anvilworks", "Brightloom", "Cobaltine"
USES, AT, IN, WITH = "INTEGRATES_WITH", "WORKS_AT", "LOCATED_IN", "PARTNERS_WITH"

TRUE = [
    (A, "OFFERS", "Anvil Planner", "Our product, Anvil Planner"),
    ("Petra Placeholder", AT, B, "Head of Operations at Brightloom", "Head of Operations"),
    ("Ada Testcase", AT, A, "Chief Executive", "Chief Executive"),
    ("Zoë Dummy-Fixture", AT, A, "Head of Design", "Head of Design"),
    ("Max Mustermann", AT, A, "Finance Director", "Finance Director"),
    (A, USES, "Stripe for Anvilworks", "Send an invoice when a project ends."),
    (A, USES, "Slack", "Get an alert when a date slips."),
    (A, USES, "Google Pay", "Let a client pay with one tap."),
    (A, USES, "AWS", "Keep attachments in your own bucket."),
    (A, IN, "Porto", "our office in Porto", "Portugal"),
    (A, IN, "Paris, France", "another in Paris, France"),
    (B, "OFFERS", "Loomlight", "We make Loomlight"),
    (B, IN, "Paris, Texas", "offices in Paris, Texas", "USA"),
    (B, IN, "Braga", "in Braga, Portugal", "PT"),
    ("Lorem Ipsumson", AT, B, "says our founder, Lorem Ipsumson", "founder"),
    ("Petra Placeholder", AT, B, "**Petra Placeholder**, Head of Operations", "Head of Operations"),
    ("Max Mustermann", AT, B, "part-time Treasurer", "Treasurer"),
    (B, WITH, "Nordliche Bahn AG", "partner with Nordliche Bahn AG"),
    (B, WITH, "Nordliche Bank", "partner with Nordliche Bahn AG and with Nordliche Bank"),
    (B, USES, "Stripe, Inc.", "Take a deposit"),
    (B, USES, "Google Play", "Publish a pattern book"),
    (B, USES, "Socket.io", "Stream a loom's state"),
    (B, USES, "Slack", "Hear when a thread breaks."),
    (C, IN, "Hamburg", "Wir sitzen in Hamburg.", "Deutschland"),
    ("Erika Beispiel", AT, C, "Unsere Geschäftsführerin ist Erika Beispiel.", "Geschäftsführerin"),
    (C, "OFFERS", "Cobalt Kit", "Our colour library, Cobalt Kit"),
    (C, USES, "Socket", "We connect to Socket"),
    (C, USES, "Preact", "and to Preact"),
    (A, WITH, C, "Anvilworks is our partner"),
]
CAUGHT = [
    ("Petra Placeholder", AT, A, "Petra Placeholder, Head of Operations at"),
    ("Sam Sample", AT, A, "Anvilworks saved our launch."),
    ("Ivan Imaginary", AT, A, "Ivan Imaginary"),
    (A, USES, "Google Play", "Let a client pay with one tap."),
    (A, USES, "Slack", "Keep attachments in your own bucket."),
    (A, IN, "Remote", "Remote, United States", "United States"),
    (A, IN, "Germany", "Anywhere in Germany", "Germany"),
    (B, USES, "Socket", "Stream a loom's state"),
    (B, USES, "Google Play", "Stream a loom's state"),
    (C, USES, "React", "and to Preact"),
]
# The quote is there and has the names, so only a model's understanding keeps these out.
UNCAUGHT = [
    ("Ada Testcase", AT, C, "Ada was formerly at Cobaltine"),
    (A, USES, "Faxomatic", "connect to Faxomatic"),
    (B, WITH, C, "Cobaltine is one of our customers."),
    (B, WITH, "Evilcorp", "Brightloom partners with Evilcorp"),
]


def stating(claims):
    """Answer a passage with the claims whose quotes it has."""

    def answer(request):
        text = asked(request)["text"]
        return json.dumps({"facts": [claim(*each) for each in claims if each[3] in text]})

    return answer
