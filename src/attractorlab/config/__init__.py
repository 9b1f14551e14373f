"""The whole config: its schema, reading YAML, and the generated reference."""
