"""Runs both stages of the cleaner over made-up pages."""

from shared.clean.boilerplate import Boilerplate, clean, learn
from shared.clean.extract import extract
from shared.clean.model import Draft
from shared.records.record import Record
from shared.site.settings import Site

URL = "https://example.com/docs/page"
TOPICS = ["Install", "Billing", "Backups", "Webhooks", "Quotas", "Regions", "Exports", "Alerts"]


def draft(html="", markdown="", url=URL, title="", x_robots_tag="", **settings):
    record = Record(
        requested=url,
        served=url,
        html=html,
        markdown=markdown,
        title=title,
        x_robots_tag=x_robots_tag,
    )
    return extract(record, Site(name="site", **settings))


def page(html="", **record):
    """Clean one page of a site about which nothing is known."""
    found = draft(html, **record)
    return clean(found, Boilerplate()) if isinstance(found, Draft) else found


def drafts(texts, source="html", host="example.com", **settings):
    return [
        draft(**{source: text}, url=f"https://{host}/p{number}", **settings)
        for number, text in enumerate(texts)
    ]


def site(texts, source="html", **settings):
    """Clean pages with what they teach."""
    found = drafts(texts, source, **settings)
    boilerplate = learn(found, None)
    return [clean(one, boilerplate) for one in found]


def about(topic):
    return f"This guide explains {topic.lower()} in enough detail for a first day at work."
