"""Write Trafilatura's documents for a delivery, and print the CPU seconds of extraction alone.

python cleaning_peer.py DELIVERY.ndjson.gz FOLDER
"""

import gzip
import json
import sys
import time
from pathlib import Path

import trafilatura


def main(delivery: str, folder: str) -> None:
    seconds = 0.0
    with gzip.open(delivery, "rt") as lines:
        for number, record in enumerate(map(json.loads, lines)):
            start = time.process_time()
            text = trafilatura.extract(
                record["page_html"], output_format="markdown", favor_recall=True
            )
            seconds += time.process_time() - start
            if text:
                sidecar = {"metadataAttributes": {"source_url": record["url"]}}
                Path(folder, f"{number}.md").write_text(text)
                Path(folder, f"{number}.md.metadata.json").write_text(json.dumps(sidecar))
    print(seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
