"""Comparisons with R. Only ``live_r``, ``record`` and the tests need R to be installed."""
