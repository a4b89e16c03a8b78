"""A knowledge graph of the sites, with a quote behind every fact."""
