"""Getting data, and finding it again."""
