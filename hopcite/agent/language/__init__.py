"""The reasoner that uses a language model."""
