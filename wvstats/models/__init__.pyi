from .comparison import anova as anova
from .fit import GlmFit as GlmFit
from .fitting import glm as glm
from .notices import GlmWarning as GlmWarning
