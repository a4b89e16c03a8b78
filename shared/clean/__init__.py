"""From one record to clean Markdown. No I/O happens here."""
