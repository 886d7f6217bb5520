"""The part of the R language that model formulas use. A formula is data: no Python runs in it."""
