"""What `sitekb render-check` fetches and advises."""
