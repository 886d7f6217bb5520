"""Learning curves: sources, the fit-and-score step, the runner, and answers from the result."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
