"""A Pelican blog, with the settings that its quickstart suggests. Its posts and pages are real."""

import os
import sys
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

from any_site import CONTENT, Quiet, words_of, write_pages
from pelican import Pelican
from pelican.settings import read_settings

PLAIN_PAGES = 3
SETTINGS = {
    "PATH": "content",
    "SITENAME": "Acme Notes",
    "SITEURL": "https://pelican.example.com",
    "TIMEZONE": "UTC",
    "DEFAULT_PAGINATION": 10,
    "LINKS": [("Pelican", "https://getpelican.com/"), ("Python.org", "https://www.python.org/")],
}


class QuietFiles(Quiet, SimpleHTTPRequestHandler):
    pass


Path("content/pages").mkdir(parents=True)
real = []
for number, page in enumerate(CONTENT["pages"]):
    slug = "-".join(words_of(page["title"]))
    name = f"pages/{slug}" if number < PLAIN_PAGES else slug
    fields = {key: page[key] for key in ("title", "date", "author", "category")}
    fields |= {"slug": slug, "tags": ", ".join(page["tags"])}
    header = "\n".join(f"{key}: {value}" for key, value in fields.items() if value)
    Path(f"content/{name}.md").write_text("\n\n".join([header, *page["blocks"]]))
    real.append(f"/{name}.html")
Pelican(read_settings(override=SETTINGS)).run()
write_pages(real, optional=["/", "/index.html"])
os.chdir("output")
HTTPServer(("127.0.0.1", int(sys.argv[1])), QuietFiles).serve_forever()
