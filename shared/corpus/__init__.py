"""What a corpus holds: documents, and the state that describes them."""
