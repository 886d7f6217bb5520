"""The weights of each built-in kind of model."""
