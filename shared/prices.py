"""Every price that sitekb knows, in US dollars. They are list prices, so totals are estimates."""

USD_PER_PAID_REQUEST = 1.50 / 1000  # a Crawl API record; assumed for Web Unlocker and SERP too
USD_PER_EMBEDDED_TOKEN = 0.02 / 1_000_000  # Titan Text Embeddings V2 in us-east-1
BYTES_PER_TOKEN = 4
TYPICAL_DOCUMENT_BYTES = 12_000


def embedding_usd(size_bytes: int) -> float:
    return round(size_bytes / BYTES_PER_TOKEN * USD_PER_EMBEDDED_TOKEN, 6)
