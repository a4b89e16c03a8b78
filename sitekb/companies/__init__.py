"""From a list of companies to one site for each."""
