"""Which addresses belong to a site, and which of them to fetch next."""
