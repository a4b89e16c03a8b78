"""From one fetched page to one clean document. No I/O happens here."""
