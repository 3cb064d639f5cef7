"""The immutable chain, its classes and its law."""
