"""Where a corpus is kept, in S3 or in a folder, and how its state is encoded."""
