"""The decorators of this set."""

from planted.graph_faults import GraphPlanter

_PLANTER = GraphPlanter("twelfth_set")
plant, rewrite, shape_rule = _PLANTER.plant, _PLANTER.rewrite, _PLANTER.shape_rule
