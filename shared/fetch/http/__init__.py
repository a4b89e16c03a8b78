"""Plain HTTP to the crawled site."""
