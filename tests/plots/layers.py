"""What plotnine draws for a figure."""

from copy import deepcopy


def drawn(plot, geom):
    """The built data of the plot's last layer of this geom."""
    built = deepcopy(plot)
    built.draw()
    return [layer.data for layer in built.layers if type(layer.geom) is geom][-1]
