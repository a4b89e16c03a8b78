"""Text that changes with each load."""

import pytest

from tests.clean.cleaning import about, page

TEXT = f"# Backups\n\n{about('Backups')}"
URL = "https://example.com"


def cleaned(line):
    return page(markdown=f"{TEXT}\n\n{line}\n\nThe end.").body[len(TEXT) : -len("The end.")].strip()


@pytest.mark.parametrize(
    ("line", "left"),
    [
        ("1,234 views", ""),
        ("**1.2k** views", ""),
        ("Views: 1000", ""),
        ("* 1 view", ""),
        ("Viewed 87 times", ""),
        ("This page has been accessed 1,234 times.", ""),
        ("12 people are viewing this right now", ""),
        ("3 days ago", ""),
        ("*an hour ago*", ""),
        (f"[5m ago]({URL}/t)", ""),
        ("Last updated: 2 years ago", ""),
        ("Posted yesterday by Ann", "by Ann"),
        ("Ann · 3 days ago · 512 views · 4 May 2026", "Ann · 4 May 2026"),
        ("Posted 3 days ago, 17 views.", ""),
        ("Ann (just now)", "Ann"),
        ("It costs $5. Updated 3 minutes ago.", "It costs $5."),
        ("| Ann | 3 days ago |", "| Ann |  |"),
        ("Ann, vor 3 Tagen", "Ann"),
        ("Ann 3日前", "Ann"),
        ("###### Posted by: Ann 2\xa0years, 5\xa0months ago", "###### Posted by: Ann"),
        ("By Ann, 2 years ago", "By Ann"),
        (f"### comment:4 by Ann, [3 years ago]({URL}/t)", "### comment:4 by Ann"),
        (f"([2 comments]({URL}/p#comments))", ""),
        (f"4 May 2026 · [No comments]({URL}/p#respond)", "4 May 2026"),
        ("Page views: 250,123", ""),
        (f"[Get]({URL}/f?id=7&token=a81b2c9d#top)", f"[Get]({URL}/f?id=7#top)"),
        (f"Get [the plan]({URL}/f?Expires=1790000000&Signature=9f8e7d).", "Get the plan."),
        (f"![Fuse]({URL}/f.png?sv=2020&se=2027-01-01T10&sig=9f8e7d)", "Fuse"),
        (f"![Fuse]({URL}/f.png?v=1798765579)", f"![Fuse]({URL}/f.png)"),
        (f"<{URL}/f?X-Amz-Date=20260101T101010Z&X-Amz-Signature=9f8e7d>", f"<{URL}/f>"),
    ],
)
def test_counters_ages_and_tokens_go(line, left):
    assert cleaned(line) == left


@pytest.mark.parametrize(
    "line",
    [
        "We mended the fault 3 days ago.",
        "It was updated 3 days ago, and works.",
        "Founded 20 years ago",
        "## 30 days ago",
        "The schema has 12 views",
        "500 views a month",
        "In May: 4,512 views, up a tenth.",
        "since=7 days ago",
        f"[Plan]({URL}/o/f?alt=media&token=1234-abcd) [Returns]({URL}/t?policy=returns-2026)",
        "* $9\n* 10,000 views",
        "Page views: 250,000",
        "* Seats: 5\n* Page views: 2,500",
        "* 1M page views",
        "Written 20 years ago",
        f"We answered all [40 comments]({URL}/p#comments).",
        f"[Comments]({URL}/syntax#comments)",
        "| Views | 12 |",
        "Run `date -d '3 days ago'`",
        "```\n3 days ago\n```",
        f"[Film]({URL}/watch?v=dQw4w9WgXcQ&t=90) [Docs]({URL}/d?token=YOUR_TOKEN&version=2)",
    ],
)
def test_facts_that_look_like_them_stay(line):
    assert cleaned(line) == line
