"""The normalizer: from a landed file to versions, documents and a receipt."""
