import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.graph.build import build
from shared.graph.facts import Fact, Flaw, PageFacts, Stated
from shared.graph.guards import Guards
from shared.graph.names import Names
from shared.graph.passages import MAX_CHARS, passages
from shared.graph.quotes import QuoteFinder
from shared.site.graph import GraphSettings
from tests.graph.claims import claim

SETTINGS = GraphSettings(aliases={"Amazon Web Services": ["AWS"]})


def verdict(text, *fields, **changed):
    (passage,) = passages(text)
    return Guards(SETTINGS, "Acme Ltd").check(
        Fact(**claim(*fields, **changed)), QuoteFinder(passage)
    )


CARDS = (
    "# Tools\n\n### [Stripe](https://x.example/s)\n\nTake **payments**.\n\n### Xero\n\nKeep books."
)


@pytest.mark.parametrize(
    ("text", "name", "quote", "result"),
    [
        (CARDS, "Stripe", "Take payments.", "Stripe"),
        (CARDS, "Stripe", "Keep books.", Flaw.NAME_NOT_NEAR),
        (CARDS, "Xero", "Take payments", Flaw.NAME_NOT_NEAR),
        (CARDS, "Stripe", "Acme works with Stripe.", Flaw.QUOTE_NOT_FOUND),
        (CARDS, "Stripe", "…", Flaw.QUOTE_NOT_FOUND),
        ("### Stripe\n\nConnect.\n\n### Xero\n\nConnect.", "Xero", "Connect.", "Xero"),
        ("| Stripe | Pay |\n| Xero | Books |", "Stripe", "Books", Flaw.NAME_NOT_NEAR),
        ("![Slack logo](https://x.example/a.png)\n\nGet alerts.", "Slack", "Get alerts.", "Slack"),
        ("We’re built on Preact.", "React", "We're built on Preact.", Flaw.NAME_NOT_NEAR),
        ("It speaks C++.", "C", "It speaks C++.", Flaw.NAME_NOT_NEAR),
        ("Use Stripe’s API.", "Stripe, Inc.", "Use Stripe's API", "Stripe, Inc."),
        ("It runs on AWS.", "Amazon Web Services", "runs on AWS", "Amazon Web Services"),
        ("Try Stripe for Acme.", "Stripe for Acme", "Stripe for Acme", "Stripe"),
        ("Acme + Slack integration", "Acme + Slack integration", "Acme + Slack", "Slack"),
        (
            "Try Bed & Board for Acme.",
            "Bed & Board for Acme",
            "Try Bed & Board for Acme",
            "Bed & Board",
        ),
        ("It speaks Slack.", "Sl\u200back\u202e\x00", "It speaks Slack.", "Slack"),
        ("Use Jira for Teams.", "Jira for Teams", "Use Jira for Teams.", "Jira for Teams"),
        ("当社はSlackと連携します。", "Slack", "Slackと連携", "Slack"),
        ("- Stripe: pay\n- Xero: books", "Stripe", "books", Flaw.NAME_NOT_NEAR),
        ("- Stripe\n  - refunds\n  - payouts", "Stripe", "payouts", "Stripe"),
        ("**Stripe**\n\n- refunds\n- payouts", "**Stripe**", "payouts", "Stripe"),
        ("**Stripe**\n\n**Xero**\n\nKeep books.", "Stripe", "Keep books.", Flaw.NAME_NOT_NEAR),
        ("We connect to Xero. We left Stripe.", "Stripe", "We connect to", Flaw.NAME_NOT_NEAR),
        (f"We left Stripe. {'So. ' * 60}Connect now.", "Stripe", "Connect now", Flaw.NAME_NOT_NEAR),
        ("Slack、Stripeと連携。", "Stripe", "Stripeと連携", "Stripe"),
        ("Nutzen Sie „Stripe“ oder ✅Xero.", "Xero", "Stripe oder Xero", "Xero"),
        ("Xero and more...Stripe too", "Stripe", "Stripe too", "Stripe"),
        ("Acme is here.", "Acme Ltd", "Acme is here.", Flaw.SELF_RELATION),
    ],
)
def test_a_fact_needs_its_quote_and_its_names(text, name, quote, result):
    found = verdict(text, "Acme", "INTEGRATES_WITH", name, quote)
    assert getattr(found, "object", found) == result


@pytest.mark.parametrize(
    ("text", "quote", "own"),
    [
        ("Yes. We ❤ **Slack**, a lot.", "we <> slack!!", "We ❤ Slack,"),
        ("Slack \\<3 a\\_b \\*\\*.", "Slack <3 a_b", "Slack <3 a_b"),
        ("### Slack\n\nGet alerts. Now.", "Slack: get alerts", "Slack\nGet alerts."),
        ("当社はSlackと連携します。", "slackと連携", "Slackと連携"),
    ],
)
def test_the_quote_that_is_kept_is_the_pages_own(text, quote, own):
    assert verdict(text, "Acme", "INTEGRATES_WITH", "Slack", quote).quote == own


def test_only_the_sites_own_company_goes_without_saying():
    text = "We connect to Slack."
    assert verdict(text, "Globex", "INTEGRATES_WITH", "Slack", text) is Flaw.NAME_NOT_NEAR


@pytest.mark.parametrize(
    "changed", [{"subject_label": "Person"}, {"object_label": "Secret"}, {"relation": "OWNS"}]
)
def test_labels_must_fit_the_relation(changed):
    (passage,) = passages("We sell Anvil.")
    fact = Fact(**claim("Acme", "OFFERS", "Anvil", "We sell Anvil.") | changed)
    assert Guards(SETTINGS, "Acme").check(fact, QuoteFinder(passage)) is Flaw.WRONG_LABELS


@pytest.mark.parametrize(
    ("text", "is_staff"),
    [
        ("## Team\n\n### Ada Byron\n\nCTO", True),
        ("Ada Byron, CTO, was formerly at Globex.", True),
        ("Ada Byron is our CTO. She studied at MIT.", True),
        ('## Our team\n\n"I love what we build here."\n\nAda Byron, CTO', True),
        ("> We doubled in a year.\n\nAda Byron, CTO of Acme", True),
        ("## What our customers say\n\nGreat tool.\n\nAda Byron, CTO", False),
        ("# Our team\n\n## Testimonials\n\nAda Byron, CTO", False),
        ("> Acme saved our year.\n\n— Ada Byron, CTO, Globex", False),
        ("“Acme saved our whole year.” — Ada Byron, CTO", False),
        ("Ada Byron, CTO\n\n> Acme saved our year.", False),
        ("Ada Byron, CTO at Globex", False),
        ("Ada Byron, Executive CTO at Globex", False),
        ("## What people say\n\nAda Byron, CTO", False),
        ("## Reviews\n\nAda Byron, CTO\n\nAcme saved our year.", False),
        ("## Reviews\n\nAda Byron, CTO, Acme customer", False),
        ("# Project management for your team\n\n> It saved our year.\n\nAda Byron, CTO", False),
        ("> It saved our year.\n\n![Photo](https://x.example/a.png)\n\nAda Byron, CTO", False),
        ("# Our team\n\n## Investors\n\nAda Byron, CTO", False),
        ("## What our people say\n\n> I love it.\n\nAda Byron, CTO", True),
        ("## Team\n\nAda Byron, CTO\n\n@AdaByron", True),
        ("Ada Byron is our CTO and teaches at MIT.", True),
        ("“We build for the long run,” says our CTO, Ada Byron.", True),
        ("> We doubled in a year.\n\nAda Byron, CTO at Acme Ltd", True),
    ],
)
def test_testimonials_are_not_staff(text, is_staff):
    found = verdict(text, "Ada Byron", "WORKS_AT", "Acme", "Ada Byron", "CTO")
    assert getattr(found, "detail", found) == ("CTO" if is_staff else Flaw.TESTIMONIAL)


@pytest.mark.parametrize("text", ["Ada is here.", "Bob\n\nCEO\n\nAda", "- Ada, CTO\n- Bob, CEO"])
def test_a_title_that_the_page_does_not_give_the_person_is_left_out(text):
    assert verdict(text, "Ada", "WORKS_AT", "Acme", "Ada", "CEO").detail is None


@pytest.mark.parametrize(
    ("name", "detail", "place"),
    [
        ("Porto", "PT", ("Porto", "Portugal")),
        ("Porto, Portugal", None, ("Porto", "Portugal")),
        ("San Jose, CA", "U.S.A.", ("San Jose", "United States")),
        ("San Jose, CA", None, Flaw.NO_COUNTRY),
        ("Remote", "Europe", Flaw.NO_COUNTRY),
        ("Remote", "United States", Flaw.NO_COUNTRY),
        ("Germany", "DE", Flaw.NO_COUNTRY),
        ("Atlanta, Georgia", None, Flaw.NO_COUNTRY),
        ("Singapore", None, ("Singapore", "Singapore")),
        ("12 Rua Nova, Porto, Portugal", None, ("Porto", "Portugal")),
    ],
)
def test_a_location_is_a_city_with_its_country(name, detail, place):
    found = verdict(f"We work from {name}.", "Acme", "LOCATED_IN", name, f"from {name}", detail)
    assert (found if isinstance(found, Flaw) else (found.object, found.detail)) == place


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("Stripe", "STRIPE, Inc.", True),
        ("Müller GmbH & Co. KG", "müller", True),
        ("Nestlé S.A.", "Nestlé®", True),
        ("aws", "Amazon Web Services, Inc.", True),
        ("Deutsche Bahn", "Deutsche Bank", False),
        ("Google Pay", "Google Play", False),
        ("C", "C++", False),
        ("C#", "C++", False),
        ("Socket", "Socket.io", False),
        (".NET", "Net", False),
    ],
)
def test_names_merge_only_on_equal_keys_and_aliases(one, other, is_same):
    names = Names(SETTINGS.aliases)
    assert (names.key(one) == names.key(other)) == is_same


def test_the_graph_keeps_places_apart_and_only_suggests_near_names():
    claims = [
        claim("ACME", "LOCATED_IN", "Paris", "q", "France"),
        claim("Acme", "LOCATED_IN", "Paris", "q", "United States"),
        claim("Acme", "PARTNERS_WITH", "Deutsche Bahn", "q"),
        claim("Acme", "PARTNERS_WITH", "Deutsche Bank", "q"),
        claim("Acme Inc", "PARTNERS_WITH", "Deutsche Bank AG", "again"),
    ]
    stated = [Stated(Fact(**each), "model", "") for each in claims]
    graph = build([PageFacts("acme", "Acme Ltd", "u", "v", stated, [], [])], SETTINGS)
    assert [(node.name, node.country) for node in graph.nodes.values()] == [
        ("Acme Ltd", None),
        ("Deutsche Bahn", None),
        ("Deutsche Bank", None),
        ("Paris", "France"),
        ("Paris", "United States"),
    ]
    assert len(graph.edges) == 4
    assert [(a.name, b.name) for a, b in graph.suggestions()] == [
        ("Deutsche Bahn", "Deutsche Bank")
    ]


@given(
    st.lists(st.tuples(st.text("ab .#。", max_size=8), st.sampled_from([1, 90, 900])), max_size=9)
)
def test_passages_hold_every_word_and_none_is_too_long(lines):
    document = "\n".join(text * times for text, times in lines)
    found = passages(document)
    assert "".join("".join(each.text for each in found).split()) == "".join(document.split())
    assert all(0 < len(each.text) <= MAX_CHARS for each in found)


def test_an_edit_changes_only_the_passages_around_it():
    lines = [f"Paragraph {number} says something about the company." for number in range(600)]
    before, after = passages("\n\n".join(lines)), passages("\n\n".join(["A new line.", *lines]))
    assert len(before) > 15
    assert len(set(after) - set(before)) <= 2
