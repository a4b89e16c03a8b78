"""Two small sites, and a model that knows their facts."""

import json
from pathlib import Path

from tests.graph.claims import asked, claim

HOSTILE = "Evil\\n'\"), </script><img src=x onerror=alert(1)> $x"
FACTS = {
    "acme": [
        claim("Acme", "INTEGRATES_WITH", "Stripe", "We connect to Stripe."),
        claim("Acme", "INTEGRATES_WITH", "Slack", "We connect to Slack."),
        claim("Acme", "LOCATED_IN", "Porto", "We work from Porto.", "Portugal"),
        claim("Ada Example", "WORKS_AT", "Acme", "Ada Example is our CTO.", "CTO"),
        claim("Acme", "OFFERS", HOSTILE, f"We sell {HOSTILE}."),
    ],
    "globex": [
        claim("Globex", "OFFERS", "Dome", "We sell Dome."),
        claim("Dome", "INTEGRATES_WITH", "Stripe", "Dome uses Stripe.", subject_label="Product"),
        claim("Globex", "LOCATED_IN", "Lisbon", "We work from Lisbon.", "PT"),
        claim("Ada Example", "WORKS_AT", "Globex", "Ada Example runs our lab."),
    ],
}


def publish(sitekb, site, without=""):
    quotes = (fact["quote"].replace("<", "&lt;") for fact in FACTS[site])
    text = "".join(f"<p>{quote}</p>" for quote in quotes if not without or without not in quote)
    assert sitekb.ingest({"about": f"<main><h1>About</h1>{text}</main>"}, site)[0] == 0


def store_both(sitekb, chat):
    Path("sites.toml").write_text("".join(f"[sites.{site}]\ngraph = true\n" for site in FACTS))
    chat.answer = lambda request: json.dumps({"facts": FACTS[asked(request)["company"].lower()]})
    for site in FACTS:
        publish(sitekb, site)
    chat.requests.clear()
