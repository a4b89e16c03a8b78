"""`sitekb graph view`: the graph as one HTML page."""
