"""Clean a delivery with Trafilatura, in a Python that has it. `benchmarks.cleaning` runs this.

Prints, as JSON, the Markdown by address and the CPU seconds of extraction alone.
"""

import gzip
import json
import sys
import time

import trafilatura


def main(delivery: str) -> None:
    with gzip.open(delivery, "rt") as lines:
        pages = {record["url"]: record["page_html"] for record in map(json.loads, lines)}
    start = time.process_time()
    documents = {
        url: markdown
        for url, html in pages.items()
        if (markdown := trafilatura.extract(html, output_format="markdown", favor_recall=True))
    }
    json.dump({"documents": documents, "cpu_seconds": time.process_time() - start}, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1])
