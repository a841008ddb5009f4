"""The write path: transactions that edit pages in memory, validate the result and commit it atomically."""
