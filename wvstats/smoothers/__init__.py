"""Fitted models seen as weighted sums of their training outcomes, and grids of such models."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
