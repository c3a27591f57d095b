"""The one reader of tables, and the writer of exports. docs/files.md describes the formats."""
