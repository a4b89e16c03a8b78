"""The rules for a page's ends, on a page of a site whose repeated lines are given."""

from collections import Counter

import pytest

from shared.clean.header_footer import LARGE_SITE_PAGES, find_frame
from shared.clean.line_features import features
from shared.clean.markdown import split_lines
from shared.clean.menus import repeated_rows
from shared.clean.model import Draft
from shared.clean.template import Template

URL = "https://example.com/page"

# What the site repeats.
MENU = "* [Home](/)\n* [Docs](/docs)\n* [Blog](/blog)\n* [Shop](/shop)"
ROW = "[Up](/up) [Contents](/contents) [Index](/index)"
IMPRINT = "[Imprint](/imprint)"
JOBS = "[Jobs](/jobs)"
POWERED = "Powered by Acme"
COOKIES = "We use cookies to improve your experience."
LABEL = "Acme GmbH"
SITE_NAME = "# Acme"
HEADING = "## Company"
SENTENCE = "Every plan includes support by mail."
HELP = "For more help, see the [support page](/help)."
UPDATED = "Last updated: 2026-03-01"
ITEM = "* No refunds"
TABLE = "| Name | Type |\n| --- | --- |\n| id | [string](/string) |"
REPEATED = [
    *(MENU, ROW, IMPRINT, JOBS, POWERED, COOKIES, LABEL, SITE_NAME, HEADING, SENTENCE, HELP),
    *(UPDATED, ITEM, TABLE, "Next:", "[Datasheet](/one.pdf)", "[View source](/one)"),
    *("## Backups", "## Backups and more", "Aktualisiert 2025"),
]

# What only this page has. Its title is "Backups".
H1 = "# Backups"
TEXT = "This guide explains backups in enough detail for a first day at work."
SHORT = "Tapes last longest."
OTHER_MENU = "* [One](/1)\n* [Two](/2)\n* [Three](/3)\n* [Four](/4)"
SELF_LINKS = f"* [Why]({URL}#why)\n* [How]({URL}#how)"
LONG_LIST = "\n".join(f"* [Part {n}](/{n})" for n in range(51))
NUMBERED = "\n".join(f"* 1.{n} [Part {n}](/{n})" for n in range(12))
OWN_ROW = "[One](/1) [Two](/2) [Three](/3) [Four](/4)"
PAGER = "Next: [Tapes](/tapes)"
COPYRIGHT = "© 2026 Acme"
CODE = "```\nls\n```"

FOOTER = [COOKIES, POWERED, MENU, JOBS, IMPRINT, SITE_NAME, PAGER]  # enough to outweigh much


class Cut(str):
    """A block that should go."""


def check(blocks, *, has_main=False, large_site=False):
    repeats = Counter()
    for line in map(features, "\n".join(REPEATED).split("\n")):
        repeats.update(phrase.key for phrase in line.phrases)
        repeats.update([line.targets_key] if line.targets_key else [])
    lines = split_lines("\n\n".join(blocks))
    template = Template(pages=LARGE_SITE_PAGES * large_site, phrases=tuple(repeats.elements()))
    frame = find_frame(lines, Draft(URL, "Backups", "", has_main=has_main), template)
    cut = set().union(*frame, *([] if has_main else repeated_rows(lines, template)))
    left = [line for number, line in enumerate(lines) if line and number not in cut]
    assert "\n".join(left) == "\n".join(b for b in blocks if not isinstance(b, Cut))


def table(cases):
    return pytest.mark.parametrize("blocks", cases.values(), ids=cases)


@table(
    {
        "an unknown menu above the h1 goes": [Cut(OTHER_MENU), H1, TEXT],
        "a repeated h1 is the site's name": [Cut(SITE_NAME), Cut(OTHER_MENU), H1, TEXT],
        "an h1 below much text is a section": [*[SHORT] * 9, OTHER_MENU, H1],
        "a title shown twice counts below the menu": [Cut(H1), Cut(OTHER_MENU), H1, TEXT],
        "a second h1 is a section": [H1, OTHER_MENU, "# Restoring", TEXT],
        "a numbered menu is not much text": [Cut(SHORT), Cut(NUMBERED), H1, TEXT],
        "a heading that is the title": [Cut(OTHER_MENU), "## Backups", TEXT],
        "below own text it is a section": [SHORT, OTHER_MENU, "## Backups", TEXT],
        "only the first such heading counts": [Cut(MENU), "## Backups", OTHER_MENU, "## Backups"],
        "a plain line that is the title": [Cut(OTHER_MENU), "Backups", TEXT],
        "another heading is no title": [OTHER_MENU, "## Tapes", TEXT],
        "a repeated heading is no title": [OTHER_MENU, HEADING, TEXT],
        "a heading that holds the title": [Cut(OTHER_MENU), "## Backups at night", TEXT],
        "a first sentence ends the header": [TEXT, OTHER_MENU, H1],
        "a row of links is no first sentence": [Cut(f"{OWN_ROW} {TEXT[:-1]}"), H1, TEXT],
        "a list item is no lead": [Cut(f"* {SHORT}"), Cut("[Tapes](/tapes)"), H1, TEXT],
        "a long heading is no first sentence": [Cut(f"## {TEXT}"), Cut(OTHER_MENU), H1, TEXT],
        "sentences with a link are text": [*["Read all about our [tapes](/t)"] * 9, OTHER_MENU, H1],
        "links in a lead are no menu": [SHORT, f"Read all about {OWN_ROW}", H1],
        "an h1 need not be the title": [Cut(OTHER_MENU), "# Tapes", TEXT],
        "a heading that is part of the title": [Cut(OTHER_MENU), "## Backup", TEXT],
        "a sentence with a link is no menu": ["2026", HELP, H1, TEXT],
        "a page may open with code": [CODE, TEXT],
        "a page may be one repeated sentence": [SENTENCE],
        "an own link among menus goes": [Cut(JOBS), Cut("[Tapes](/t)"), Cut(MENU), TEXT, TEXT],
        "a page of labels ends before its footer": [Cut(MENU), "* Tapes", Cut(POWERED)],
        "labels above a plain title stay": [Cut(MENU), LABEL, "Backups", TEXT],
        "but not if an h1 follows it": [Cut(MENU), Cut(LABEL), "Backups", "# Tapes", TEXT],
        "an h1 further down is a section": ["Backups", OTHER_MENU, "# Tapes", TEXT],
        "a repeated heading that holds the title": [OTHER_MENU, "## Backups and more", TEXT],
        "an unknown menu between known ones goes": [Cut(JOBS), Cut(OTHER_MENU), Cut(MENU), CODE],
        "a lead stays with its title": [Cut(MENU), SHORT, "[Tapes](/tapes)", H1, TEXT],
        "text above a menu is no lead": [Cut(SHORT), Cut(MENU), H1, TEXT],
        "a date on the title stays": [Cut(MENU), Cut(LABEL), "2026", H1, TEXT],
        "a byline stays": [Cut(MENU), "By [Ann](/ann)", H1, TEXT],
        "a longer byline stays": [Cut(MENU), "Written last week by [Ann](/a), [Bo](/b)", H1, TEXT],
        "a repeated link is no byline": [Cut(f"Legal {IMPRINT}"), H1, TEXT],
        "a lone link is no byline": [Cut("[Tapes](/tapes)"), H1, TEXT],
        "a pager is no byline": [Cut(PAGER), H1, TEXT],
        "a list item is no byline": [Cut("* 1 [Tapes](/tapes)"), H1, TEXT],
        "breadcrumbs are no byline": [Cut("In [Guides](/g) / [Data](/d)"), H1, TEXT],
        "without a title, repeated lines go": [Cut(MENU), TEXT],
        "without a title, an unknown menu stays": [OTHER_MENU, TEXT],
        "without a title, own text ends the header": [Cut(IMPRINT), SHORT, MENU, TEXT],
        "a list is not cut in two": [f"{MENU}\n{LONG_LIST}", TEXT],
        "links into the page between menus go": [Cut(MENU), Cut(SELF_LINKS), Cut(JOBS), TEXT],
        "an index under a menu stays": [H1, Cut(MENU), OTHER_MENU, Cut(POWERED)],
        "a page of links ends before its footer": [Cut(MENU), OTHER_MENU, Cut(POWERED)],
    }
)
def test_the_header(blocks):
    check(blocks)


@table(
    {
        "repeated links go": [H1, TEXT, Cut(MENU)],
        "stock wording goes": [H1, TEXT, Cut(POWERED)],
        "a banner goes": [H1, TEXT, Cut(COOKIES)],
        "a pager goes": [H1, TEXT, Cut(PAGER)],
        "a copyright line goes unconfirmed": [H1, TEXT, Cut(COPYRIGHT)],
        "but not above own words": [H1, TEXT, COPYRIGHT, SHORT, "Disks are quicker."],
        "a repeated sentence below it goes": [H1, TEXT, Cut(COPYRIGHT), Cut(SENTENCE)],
        "the footer's heading goes with it": [H1, TEXT, Cut(HEADING), Cut(MENU)],
        "tags go": [H1, TEXT, Cut("[Tapes](/tag/tapes), [Disks](/tag/disks)")],
        "a repeated heading alone stays": [H1, TEXT, HEADING],
        "an own heading stays": [H1, TEXT, "## Tapes", Cut(MENU)],
        "repeated labels under a rule go": [H1, TEXT, Cut("---"), Cut(LABEL)],
        "a repeated sentence under a rule stays": [H1, TEXT, "---", SENTENCE],
        "own lines under a rule stay": [H1, TEXT, "---", "[Tapes](/tapes)"],
        "a repeated sentence stays": [H1, TEXT, SENTENCE, Cut(MENU)],
        "a repeated sentence with a link stays": [H1, TEXT, HELP, Cut(MENU)],
        "a repeated label stays on a small site": [H1, TEXT, LABEL],
        "a repeated row of data stays": [H1, TEXT, TABLE, Cut(MENU)],
        "a label for another address stays": [H1, TEXT, "[Datasheet](/two.pdf)"],
        "unless it is a page tool": [H1, TEXT, Cut("[View source](/two)")],
        "what the header had is content below": [Cut(MENU), H1, MENU],
        "a few own words inside the footer go": [H1, TEXT, Cut(MENU), Cut(SHORT), Cut(POWERED)],
        "a row of a table goes with own cells": [H1, TEXT, Cut(f"| Tapes and disks | {ROW} |")],
        "a long row of data stays": [H1, TEXT, f"| {TEXT} {TEXT} | {ROW} |"],
        "own links under a distant rule stay": [H1, TEXT, "---", "[Tapes](/tapes)", Cut(MENU)],
        "a list is not cut in two": [H1, TEXT, f"{LONG_LIST}\n{MENU}"],
        "a row goes with its own links": [
            H1,
            TEXT,
            Cut(f"{IMPRINT} {OWN_ROW}"),
        ],
        "own words beside one repeated link stay": [H1, TEXT, f"Tapes {JOBS} [A](/a) [B](/b)"],
        "own words beside stock wording go": [H1, TEXT, Cut(f"{POWERED} | Tapes")],
        "a sentence beside stock wording stays": [H1, TEXT, f"{TEXT} | {POWERED} | [Ann](/ann)"],
        "a sentence that ends in a row stays": [H1, TEXT, f"{TEXT[:-1]}, as do {ROW}."],
        "a sentence that links into the page stays": [H1, f"For more help, see the [end]({URL}#e)"],
        "many own words end the footer": [H1, TEXT, *FOOTER, "\n".join([f"* {SHORT}"] * 14)],
        "many own links end the footer": [H1, TEXT, *FOOTER, LONG_LIST],
        "a row of own links outweighs one link": [H1, TEXT, JOBS, OWN_ROW],
        "a pager outweighs a word": [H1, TEXT, Cut(PAGER), Cut("Ann")],
        "a heading above a sentence stays": [H1, TEXT, HEADING, SENTENCE, Cut(MENU)],
        "a table of links goes": [H1, TEXT, Cut(f"| Tapes |\n| --- |\n| {ROW} |")],
        "a row goes with a few own words": [H1, TEXT, Cut(f"More about backups in {ROW}")],
        "a line that is the title ends the footer": [H1, TEXT, MENU, "## Backups"],
        "code ends the footer": [H1, TEXT, MENU, CODE, Cut(POWERED)],
        "an h1 ends the footer": [H1, TEXT, MENU, "# Tapes", Cut(POWERED)],
        "a repeated h1 is the site's name": [H1, TEXT, Cut(SITE_NAME), Cut(LABEL)],
    }
)
def test_the_footer(blocks):
    check(blocks)


@pytest.mark.parametrize("text", ["* Tapes", "By [Ann](/ann)", "Last updated: 2026-04-09", LABEL])
def test_a_slight_line_between_two_repeated_links_goes_with_them(text):
    check([H1, TEXT, Cut(IMPRINT), Cut(LABEL), Cut(text), Cut(JOBS)])


@pytest.mark.parametrize("text", ["## Tapes", "Backups", f"| {SHORT} |"])
def test_a_heading_or_cell_under_the_footers_menu_goes_with_it(text):
    check([H1, TEXT, Cut(MENU), Cut(text), Cut(JOBS)])


@table(
    {
        "a label goes": [H1, TEXT, Cut(LABEL)],
        "a date stays": [H1, TEXT, "Aktualisiert 2026"],
        "a list item stays": [H1, TEXT, ITEM],
        "a sentence stays": [H1, TEXT, SENTENCE],
    }
)
def test_repeated_lines_on_a_large_site(blocks):
    check(blocks, large_site=True)


@table(
    {
        "repeated links go": [H1, TEXT, Cut(IMPRINT)],
        "a pager goes": [H1, TEXT, Cut(PAGER)],
        "a date stays": [H1, TEXT, JOBS, "Last updated: 2026-04-09", Cut(IMPRINT)],
        "own words beside links stay": [H1, TEXT, f"Tapes {ROW}"],
        "a pager with a time in it goes": [H1, TEXT, Cut("Next: [The 10:30 session](/session)")],
        "a banner goes": [H1, TEXT, Cut(COOKIES)],
        "a repeated list stays": [H1, TEXT, MENU],
        "a sentence with a link stays": [H1, TEXT, HELP],
        "stock wording stays": [H1, TEXT, POWERED],
        "a copyright line stays": [H1, TEXT, COPYRIGHT],
        "a label stays": [LABEL, TEXT, LABEL],
        "tags go with the labels among them": [
            H1,
            TEXT,
            *map(Cut, ["[Tapes](/category/tapes)", "by Ann", "[Disks](/tag/disks)"]),
        ],
        "a warning stays between links": [H1, TEXT, JOBS, "Danger!", Cut(IMPRINT)],
        "a table stays between links": [H1, TEXT, JOBS, "| A |\n| --- |\n| B |", Cut(IMPRINT)],
        "a line under a rule stays": [H1, TEXT, "---", SENTENCE],
        "links into the page stay": [H1, TEXT, SELF_LINKS],
        "a row of links between sections stays": [H1, TEXT, ROW, TEXT],
    }
)
def test_less_goes_from_a_main_region(blocks):
    check(blocks, has_main=True, large_site=True)


@table(
    {
        "a row goes": [H1, TEXT, Cut(ROW), TEXT],
        "also with an own link": [H1, TEXT, Cut(f"[Tapes](/tapes) {ROW}"), TEXT],
        "also as a table": [H1, TEXT, Cut(f"| {ROW} |\n| --- |"), TEXT],
        "a table's header stays": [H1, TEXT, f"| {ROW} |\n| --- |\n| Tapes |", TEXT],
        "a table's last row stays": [H1, TEXT, f"| Tapes |\n| --- |\n| {ROW} |", TEXT],
        "own words keep it": [H1, TEXT, f"Compare {ROW}", TEXT],
        "a full stop keeps it": [H1, TEXT, f"{ROW}.", TEXT],
        "a list item stays": [H1, TEXT, f"* {ROW}", TEXT],
        "a heading stays": [H1, TEXT, f"## {ROW}", TEXT],
        "two links stay": [H1, TEXT, f"{LABEL} | {JOBS} | {IMPRINT}", TEXT],
        "own links stay": [H1, TEXT, OWN_ROW, TEXT],
    }
)
def test_rows_of_links_between_sections(blocks):
    check(blocks)
