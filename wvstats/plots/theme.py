"""The look that every figure shares."""

import plotnine as p9

# Okabe and Ito's colour-blind-safe colours, the most distinct first.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")


def plain(text: object) -> str:
    """Users' text, escaped so that Matplotlib does not read it as mathematics."""
    return str(text).replace("$", r"\$")


def theme_wv(width: float = 7, height: float = 4.5) -> p9.theme:
    """A restrained theme on a white page; the size is in inches."""
    return p9.theme_minimal() + p9.theme(
        figure_size=(width, height),
        dpi=120,
        legend_position="bottom",
        legend_box_just="center",
        plot_margin=0.02,
        plot_title=p9.element_text(ha="left"),
        panel_grid_minor=p9.element_blank(),
        plot_background=p9.element_rect(fill="white", color="white"),
    )
