"""A user's domain from files: its Python, policy, tables, documents and YAML tasks."""
