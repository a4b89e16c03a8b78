"""Every price that sitekb knows, in US dollars. They are list prices, so totals are estimates."""

USD_PER_PAID_REQUEST = 1.50 / 1000  # a Crawl API record; assumed for Web Unlocker and SERP too
USD_PER_CRAWLBASE_REQUEST = 3.00 / 1000  # its dearest tier, for a site that it rates as ordinary
USD_PER_EMBEDDED_TOKEN = 0.02 / 1_000_000  # Titan Text Embeddings V2 in us-east-1
BYTES_PER_TOKEN = 4
TYPICAL_DOCUMENT_BYTES = 12_000

# Dollars for a million tokens read and written, by a part of the model's name.
MODEL_PRICES = {
    "amazon.nova-lite-v1": (0.06, 0.24),
    "amazon.nova-pro-v1": (0.80, 3.20),
    "amazon.nova-2-lite-v1": (0.33, 2.75),
    "anthropic.claude-haiku-5-5": (0.11, 0.55),
    "openai.gpt-oss-120b": (0.15, 0.60),
    "gpt-4o-mini": (0.15, 0.60),
}
UNKNOWN_MODEL_PRICE = (3.00, 15.00)  # a large model's, so that the budget errs on the safe side


def usd_per_million_tokens(model: str) -> tuple[float, float]:
    known = (price for name, price in MODEL_PRICES.items() if name in model)
    return next(known, UNKNOWN_MODEL_PRICE)


def embedding_usd(size_bytes: int) -> float:
    return round(size_bytes / BYTES_PER_TOKEN * USD_PER_EMBEDDED_TOKEN, 6)
