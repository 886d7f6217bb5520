"""Comparisons with R. Only ``live_r``, ``record`` and the tests need R; ``tests/`` uses the rest."""
