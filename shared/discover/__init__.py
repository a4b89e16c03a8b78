"""Finding a site's addresses, and choosing which to fetch next."""
