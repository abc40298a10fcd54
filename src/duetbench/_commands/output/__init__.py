"""What the verbs share for printing."""
