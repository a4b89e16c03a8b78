"""Record every address of a site on loopback, and label the recording."""

import re
from collections import deque
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import quote, urldefrag, urljoin

import turbohtml

MAX_ADDRESSES = 2000
HEADERS = ("content-type", "location", "x-robots-tag")
BLOCKS = "blockquote, br, dd, div, dt, h1, h2, h3, h4, h5, h6, li, p, pre, td, th"


def _fetch(port: int, host: str, path: str) -> dict:
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("GET", path, headers={"Host": host})
        response = connection.getresponse()
        body = response.read().decode(errors="replace")
    headers = {name: value for name in HEADERS if (value := response.getheader(name))}
    if not re.search("text|xml|json", headers.get("content-type", "")):
        body = ""
    plain, secure = f"http://{host}", f"https://{host}"
    return {
        "path": path,
        "status": response.status,
        "headers": {name: value.replace(plain, secure) for name, value in headers.items()},
        "body": body.replace(plain, secure),
    }


def _links(answer: dict, host: str) -> list[str]:
    """Return the paths on the same host that an answer leads to."""
    if location := answer["headers"].get("location"):
        targets = [location]
    elif "html" in answer["headers"].get("content-type", ""):
        targets = [link.attrs["href"] for link in turbohtml.parse(answer["body"]).select("a[href]")]
    else:
        targets = re.findall("<loc>(.*?)</loc>", answer["body"])
    origin = f"https://{host}"
    urls = (urldefrag(urljoin(origin + answer["path"], target.strip())).url for target in targets)
    return [
        quote(url.removeprefix(origin), safe="%/?&=:+,;@[]")
        for url in urls
        if url.startswith(f"{origin}/")
    ]


def walk(port: int, host: str, max_addresses: int = MAX_ADDRESSES) -> list[dict]:
    """Follow every link breadth first, whatever robots.txt and `nofollow` say."""
    waiting = deque(["/", "/robots.txt", "/sitemap.xml"])
    seen, answers = set(waiting), []
    while waiting and len(answers) < max_addresses:
        answers.append(_fetch(port, host, waiting.popleft()))
        new = [path for path in dict.fromkeys(_links(answers[-1], host)) if path not in seen]
        seen.update(new)
        waiting.extend(new)
    return answers


def _main_text(html: str, content: str, boilerplate: str) -> str:
    page = turbohtml.parse(html).remove(f"script, style, {boilerplate}".rstrip(", "))
    for block in page.select(BLOCKS):
        block.insert_before(turbohtml.Text("\n"))
        block.insert_after(turbohtml.Text("\n"))
    lines = (line for part in page.select(content) for line in part.text.splitlines())
    return "\n\n".join(filter(None, (" ".join(line.split()) for line in lines)))


def label(
    answers: list[dict], host: str, pages: dict, content: str, boilerplate: str
) -> list[dict]:
    """Give each real page its main text, and its aliases: they lead to it or show the same text."""
    texts = {
        answer["path"]: _main_text(answer["body"], content, boilerplate)
        for answer in answers
        if answer["status"] == 200
    }
    if missing := [path for path in pages["real"] if not texts.get(path)]:
        raise LookupError(f"the walk of {host} has no text for {missing}")
    for answer in answers:
        if "location" in answer["headers"] and (targets := _links(answer, host)):
            texts[answer["path"]] = texts.get(targets[0], "")
    real = [
        {
            "path": path,
            "aliases": [other for other in texts if other != path and texts[other] == texts[path]],
            "markdown": texts[path],
        }
        for path in pages["real"]
    ]
    return real + [{"path": path, "optional": True} for path in pages["optional"]]
