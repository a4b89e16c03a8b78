"""Searching every byte of a corpus."""

import gzip


def traces(files, word):
    """Name the files that hold a word, zipped or not."""
    unzipped = {k: gzip.decompress(v) if v[:2] == b"\x1f\x8b" else v for k, v in files.items()}
    return sorted(str(key) for key, data in unzipped.items() if word.encode() in data.lower())
